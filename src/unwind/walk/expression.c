#include "unwind/walk/expression.h"

#include <dwarf.h>

#define MOST_VALUES 32
#define MOST_STEPS 1000 // Branches can loop.
#define BRANCH_SIZE 3

// Failure sticks, as a cursor's does.
struct machine {
	const struct expression_inputs *inputs;
	uint64_t values[MOST_VALUES];
	size_t count;
	bool has_failed;
	enum stack_end why;
};

static void push(struct machine *machine, uint64_t value)
{
	machine->has_failed |= machine->count == MOST_VALUES;
	if (!machine->has_failed)
		machine->values[machine->count++] = value;
}

static uint64_t peek(struct machine *machine, uint64_t depth)
{
	machine->has_failed |= depth >= machine->count;
	return machine->has_failed ? 0 : machine->values[machine->count - 1 - depth];
}

static uint64_t pop(struct machine *machine)
{
	uint64_t value = peek(machine, 0);
	machine->count -= !machine->has_failed;
	return value;
}

static void push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
	uint64_t value = 0;
	machine->has_failed |= !register_set_get(machine->inputs->registers, number, &value);
	push(machine, value + offset);
}

static void dereference(struct machine *machine, uint64_t size)
{
	uint64_t address = pop(machine), value = 0;
	if (machine->inputs->word_size == 4)
		address = (uint32_t)address;
	machine->has_failed |= size != 4 && size != 8;
	if (!machine->has_failed &&
	    !stack_copy_read(machine->inputs->copy, address, size, &value)) {
		machine->has_failed = true;
		machine->why = stack_copy_lacks(machine->inputs->copy, address);
	}
	push(machine, value);
}

// False if `atom` is no operation on two values, or has no result for these.
static bool combine(uint8_t atom, uint64_t a, uint64_t b, uint64_t *ret)
{
	int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;
	// clang-format off
	switch (atom) {
	case DW_OP_plus:  *ret = a + b; return true;
	case DW_OP_minus: *ret = a - b; return true;
	case DW_OP_mul:   *ret = a * b; return true;
	case DW_OP_div:   *ret = signed_b == -1 ? -a : b ? (uint64_t)(signed_a / signed_b) : 0; return b;
	case DW_OP_mod:   *ret = b ? a % b : 0; return b;
	case DW_OP_and:   *ret = a & b; return true;
	case DW_OP_or:    *ret = a | b; return true;
	case DW_OP_xor:   *ret = a ^ b; return true;
	case DW_OP_shl:   *ret = b < 64 ? a << b : 0; return true;
	case DW_OP_shr:   *ret = b < 64 ? a >> b : 0; return true;
	case DW_OP_shra:  *ret = (uint64_t)(signed_a >> MIN(b, 63)); return true;
	case DW_OP_eq:    *ret = a == b; return true;
	case DW_OP_ne:    *ret = a != b; return true;
	case DW_OP_lt:    *ret = signed_a < signed_b; return true;
	case DW_OP_le:    *ret = signed_a <= signed_b; return true;
	case DW_OP_gt:    *ret = signed_a > signed_b; return true;
	case DW_OP_ge:    *ret = signed_a >= signed_b; return true;
	default:          return false;
	}
	// clang-format on
}

// Moves the top value down, below the next `count - 1`.
static void rotate(struct machine *machine, size_t count)
{
	peek(machine, count - 1);
	if (machine->has_failed)
		return;
	uint64_t *values = &machine->values[machine->count - count], top = values[count - 1];
	memmove(values + 1, values, (count - 1) * sizeof(*values));
	values[0] = top;
}

static void execute(struct machine *machine, const struct cfi_op *op)
{
	uint64_t value = 0;
	switch (op->atom) {
	case DW_OP_nop:
		break;
	case DW_OP_lit0 ... DW_OP_lit31:
		push(machine, op->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(machine, op->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(machine, op->atom - DW_OP_breg0, op->number);
		break;
	case DW_OP_bregx:
		push_register(machine, op->number, op->number2);
		break;
	case DW_OP_call_frame_cfa:
		push(machine, machine->inputs->cfa);
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		dereference(machine,
			    op->atom == DW_OP_deref ? machine->inputs->word_size : op->number);
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		value = op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over;
		push(machine, peek(machine, value));
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		rotate(machine, op->atom == DW_OP_swap ? 2 : 3);
		break;
	case DW_OP_plus_uconst:
		push(machine, pop(machine) + op->number);
		break;
	case DW_OP_not:
		push(machine, ~pop(machine));
		break;
	case DW_OP_neg:
	case DW_OP_abs:
		value = pop(machine);
		push(machine, op->atom == DW_OP_neg || (int64_t)value < 0 ? -value : value);
		break;
	default:
		value = pop(machine);
		machine->has_failed |= !combine(op->atom, pop(machine), value, &value);
		push(machine, value);
	}
}

// Past the last operation if the branch leads to the end, or anywhere else beyond it.
static uint32_t branch_target(struct cfi_expression expression, const struct cfi_op *branch)
{
	uint64_t target = branch->offset + BRANCH_SIZE + (int16_t)branch->number;
	uint32_t at = 0;
	// An operation that libdw put in front has the largest offset.
	while (at < expression.count && expression.ops[at].offset != target)
		at++;
	return at;
}

bool expression_evaluate(struct cfi_expression expression, const struct expression_inputs *inputs,
			 uint64_t *ret, enum stack_end *why)
{
	struct machine machine;
	machine.inputs = inputs;
	machine.count = 0;
	machine.has_failed = false;
	machine.why = STACK_BAD_UNWIND_DATA;
	for (uint32_t at = 0, steps = 0; at < expression.count && !machine.has_failed;) {
		const struct cfi_op *op = &expression.ops[at++];
		if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
			execute(&machine, op);
		else if (op->atom == DW_OP_skip || pop(&machine))
			at = branch_target(expression, op);
		machine.has_failed |= ++steps > MOST_STEPS;
	}
	*ret = pop(&machine);
	if (inputs->word_size == 4)
		*ret = (uint32_t)*ret;
	*why = machine.why;
	return !machine.has_failed;
}
