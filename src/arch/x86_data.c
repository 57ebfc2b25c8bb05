#include "arch/data_instruction.h"

#include <Zydis/Zydis.h>

#define CALLER_SAVED 0x0f37 // All but %rbx, %rbp, %rsp and %r12 to %r15.
#define CANARY_OFFSET 0x28

// -1 unless it is one of the sixteen, and whole.
static int dwarf_number(ZydisRegister name)
{
	static const int8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15
		       ? numbers[name - ZYDIS_REGISTER_RAX]
		       : -1;
}

static int register_of(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? dwarf_number(operand->reg.value) : -1;
}

static uint16_t written_by(const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return 0;
	int number = dwarf_number(
		ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));
	return number < 0 ? 0 : (uint16_t)(1 << number);
}

static enum data_use read_operand(const ZydisDecodedOperandMem *memory,
				  struct data_instruction *out)
{
	uint64_t displacement = (uint64_t)memory->disp.value;
	if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS)
		return !memory->base && !memory->index && displacement == CANARY_OFFSET
			       ? USES_CANARY
			       : USES_OTHER_MEMORY;
	int base = memory->base ? dwarf_number(memory->base) : NO_BASE;
	if (memory->base == ZYDIS_REGISTER_RIP) {
		base = NO_BASE;
		displacement += out->address + out->size;
	}
	if (base < 0)
		return USES_OTHER_MEMORY;
	out->operand = (struct memory_operand){ (uint8_t)base, memory->index ? memory->scale : 0,
						displacement };
	return USES_OPERAND;
}

static void find_transfer(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands,
			  struct data_instruction *out)
{
	int to = register_of(&operands[0]), from = register_of(&operands[1]);
	bool adds = mnemonic == ZYDIS_MNEMONIC_ADD, moves = mnemonic == ZYDIS_MNEMONIC_MOV;
	if (to < 0)
		return;
	if (out->use == USES_OPERAND && (moves || mnemonic == ZYDIS_MNEMONIC_LEA)) {
		out->transfer = moves ? TRANSFER_LOAD : TRANSFER_ADDRESS;
	} else if (moves && from >= 0) {
		out->transfer = TRANSFER_ADDRESS;
		out->operand = (struct memory_operand){ .base = (uint8_t)from };
	} else if ((adds || mnemonic == ZYDIS_MNEMONIC_SUB) &&
		   operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		uint64_t constant = operands[1].imm.value.u;
		out->transfer = TRANSFER_ADDRESS;
		out->operand =
			(struct memory_operand){ (uint8_t)to, 0, adds ? constant : -constant };
	}
}

static void find_flow(const ZydisDecodedInstruction *instruction, struct data_instruction *out)
{
	ZydisInstructionCategory category = instruction->meta.category;
	bool jumps = category == ZYDIS_CATEGORY_UNCOND_BR;
	out->goes_on = !jumps && category != ZYDIS_CATEGORY_RET &&
		       instruction->mnemonic != ZYDIS_MNEMONIC_UD2;
	if ((jumps || category == ZYDIS_CATEGORY_COND_BR) && instruction->raw.imm[0].is_relative)
		out->target = out->address + out->size + instruction->raw.imm[0].value.u;
	if (category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_SYSCALL)
		out->written |= CALLER_SAVED;
}

static bool uses_stack(const ZydisDecodedInstruction *instruction)
{
	ZydisInstructionCategory category = instruction->meta.category;
	return category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_POP ||
	       category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_LEAVE;
}

static bool can_fuse(ZydisMnemonic mnemonic)
{
	return mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST ||
	       mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
	       mnemonic == ZYDIS_MNEMONIC_AND || mnemonic == ZYDIS_MNEMONIC_INC ||
	       mnemonic == ZYDIS_MNEMONIC_DEC;
}

bool x86_64_decode_data(struct bytes code, uint64_t address, struct data_instruction *ret)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT] = { 0 };
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(
		    ZydisDecoderDecodeFull(&decoder, code.data, code.size, &instruction, operands)))
		return false;
	ZydisMnemonic mnemonic = instruction.mnemonic;
	*ret = (struct data_instruction){
		.address = address,
		.size = instruction.length,
		.is_padding = mnemonic == ZYDIS_MNEMONIC_NOP,
		.can_fuse = can_fuse(mnemonic),
	};
	for (size_t i = 0; i < instruction.operand_count; i++) {
		ret->written |= written_by(&operands[i]);
		if (operands[i].type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		if (i < instruction.operand_count_visible)
			ret->use = read_operand(&operands[i].mem, ret);
		else if (ret->use == USES_NO_MEMORY) // As in `rep movsb`.
			ret->use = USES_OTHER_MEMORY;
	}
	find_transfer(mnemonic, operands, ret);
	find_flow(&instruction, ret);
	if (ret->is_padding || mnemonic == ZYDIS_MNEMONIC_LEA)
		ret->use = USES_NO_MEMORY;
	else if (uses_stack(&instruction))
		ret->use = USES_STACK;
	return true;
}
