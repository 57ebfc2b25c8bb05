#include "arch/x86.h"

#include <Zydis/Zydis.h>

struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	unsigned word_size;
};

static enum tracked tracked_part(ZydisRegister name)
{
	name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	return name == ZYDIS_REGISTER_RSP   ? TRACKED_SP
	       : name == ZYDIS_REGISTER_RBP ? TRACKED_FP
					    : UNTRACKED;
}

// Only if the operand is the whole register.
static enum tracked tracked_register(const struct decoded *decoded, size_t index)
{
	const ZydisDecodedOperand *operand = &decoded->operands[index];
	bool is_whole = operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			operand->size == 8 * decoded->word_size;
	return is_whole ? tracked_part(operand->reg.value) : UNTRACKED;
}

static void add_memory_effect(struct instruction *out, enum effect_kind kind, enum tracked subject,
			      const ZydisDecodedOperand *memory)
{
	enum tracked base = memory->mem.index ? UNTRACKED : tracked_part(memory->mem.base);
	instruction_add(out, kind, subject, base, memory->mem.disp.value);
}

static void add_move(const struct decoded *decoded, struct instruction *out)
{
	const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
	enum tracked target = tracked_register(decoded, 0), source = tracked_register(decoded, 1);
	bool is_lea = decoded->instruction.mnemonic == ZYDIS_MNEMONIC_LEA;
	if (to->type == ZYDIS_OPERAND_TYPE_MEMORY)
		add_memory_effect(out, EFFECT_STORE, source, to);
	else if (from->type == ZYDIS_OPERAND_TYPE_MEMORY)
		add_memory_effect(out, is_lea ? EFFECT_SET : EFFECT_LOAD, target, from);
	else
		instruction_add(out, EFFECT_SET, target, source, 0);

	bool is_from_memory = from->type == ZYDIS_OPERAND_TYPE_MEMORY;
	if (target == TRACKED_SP && !is_lea &&
	    (is_from_memory ? tracked_part(from->mem.base) : source) == UNTRACKED)
		out->new_sp = is_from_memory ? NEW_SP_FROM_MEMORY : NEW_SP_FROM_REGISTER;
	out->stores_outside_frame =
		to->type == ZYDIS_OPERAND_TYPE_MEMORY && tracked_part(to->mem.base) == UNTRACKED;
}

static void add_pop(struct instruction *out, enum tracked subject, int64_t size)
{
	instruction_add(out, EFFECT_LOAD, subject, TRACKED_SP, 0);
	instruction_add(out, EFFECT_SET, TRACKED_SP, TRACKED_SP, size);
}

// Adds none if the instruction is not one of those that build and take down frames.
static void add_known_effects(const struct decoded *decoded, struct instruction *out)
{
	const ZydisDecodedOperand *first = &decoded->operands[0], *second = &decoded->operands[1];
	enum tracked subject = tracked_register(decoded, 0);
	int64_t width = decoded->instruction.operand_width / 8;
	bool subtracts = decoded->instruction.mnemonic == ZYDIS_MNEMONIC_SUB;
	switch (decoded->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFD:
	case ZYDIS_MNEMONIC_PUSHFQ:
		instruction_add(out, EFFECT_SET, TRACKED_SP, TRACKED_SP, -width);
		if (subject == TRACKED_FP)
			instruction_add(out, EFFECT_STORE, subject, TRACKED_SP, 0);
		break;
	case ZYDIS_MNEMONIC_POP:
		add_pop(out, subject, width);
		break;
	case ZYDIS_MNEMONIC_POPFD:
	case ZYDIS_MNEMONIC_POPFQ:
		add_pop(out, UNTRACKED, width);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		instruction_add(out, EFFECT_SET, TRACKED_SP, TRACKED_FP, 0);
		add_pop(out, TRACKED_FP, width);
		break;
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_LEA:
		add_move(decoded, out);
		break;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			instruction_add(out, EFFECT_SET, subject, subject,
					subtracts ? -second->imm.value.s : second->imm.value.s);
		break;
	case ZYDIS_MNEMONIC_CMP:
		if (first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    second->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			out->compared_with = (uint32_t)second->imm.value.u;
		break;
	case ZYDIS_MNEMONIC_XOR:
		if (first->type == ZYDIS_OPERAND_TYPE_REGISTER && first->type == second->type &&
		    first->reg.value == second->reg.value)
			instruction_add(out, EFFECT_ZERO, tracked_part(first->reg.value), UNTRACKED,
					0);
		break;
	default:
		break;
	}
}

static void add_effects(const struct decoded *decoded, struct instruction *out)
{
	add_known_effects(decoded, out);
	if (out->effect_count)
		return;
	for (size_t i = 0; i < decoded->instruction.operand_count; i++) {
		const ZydisDecodedOperand *operand = &decoded->operands[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			instruction_clobber(out, tracked_part(operand->reg.value));
	}
}

// A jump through one fixed word goes to another function; one through a table may not.
static bool is_through_got(const struct decoded *decoded)
{
	const ZydisDecodedOperand *target = &decoded->operands[0];
	return target->type == ZYDIS_OPERAND_TYPE_MEMORY && !target->mem.index &&
	       (!target->mem.base || target->mem.base == ZYDIS_REGISTER_RIP ||
		target->mem.base == ZYDIS_REGISTER_EBX);
}

static enum flow flow_of(const struct decoded *decoded)
{
	const ZydisDecodedOperand *target = &decoded->operands[0];
	bool is_direct = target->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
	if (mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_HLT ||
	    mnemonic == ZYDIS_MNEMONIC_INT3)
		return FLOW_TRAP;
	switch (decoded->instruction.meta.category) {
	case ZYDIS_CATEGORY_CALL:
		// Calling the next instruction only pushes its address.
		return is_direct && !target->imm.value.s ? FLOW_NEXT : FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	case ZYDIS_CATEGORY_COND_BR:
		return is_direct ? FLOW_BRANCH : FLOW_NEXT;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return is_direct		 ? FLOW_JUMP
		       : is_through_got(decoded) ? FLOW_RETURN
						 : FLOW_INDIRECT;
	default:
		return FLOW_NEXT;
	}
}

struct instruction x86_decode(struct bytes code, unsigned word_size)
{
	ZydisDecoder decoder;
	if (word_size == 8)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	// It is over a kilobyte. Only the first two operands are read without asking if they exist.
	struct decoded decoded;
	memset(decoded.operands, 0, 2 * sizeof(*decoded.operands));
	decoded.word_size = word_size;
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &decoded.instruction,
					       decoded.operands)))
		return (struct instruction){ .flow = FLOW_UNKNOWN };

	struct instruction out = { .size = decoded.instruction.length, .flow = flow_of(&decoded) };
	out.branches_if_equal = decoded.instruction.mnemonic == ZYDIS_MNEMONIC_JZ;
	out.is_system_call = decoded.instruction.mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
			     decoded.instruction.mnemonic == ZYDIS_MNEMONIC_INT;
	out.jumps_indirectly =
		instruction_leaves(&out) && decoded.instruction.mnemonic == ZYDIS_MNEMONIC_JMP;
	bool has_target = out.flow == FLOW_JUMP || out.flow == FLOW_BRANCH || out.flow == FLOW_CALL;
	if (has_target && decoded.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		out.distance = out.size + decoded.operands[0].imm.value.s;
	else if (out.flow == FLOW_NEXT && decoded.instruction.mnemonic == ZYDIS_MNEMONIC_CALL)
		instruction_add(&out, EFFECT_SET, TRACKED_SP, TRACKED_SP, -(int64_t)word_size);
	else if (out.flow == FLOW_NEXT)
		add_effects(&decoded, &out);
	return out;
}
