// The evaluator of the DWARF expressions in unwind tables.
#include "unwind/walk/expression.h"

#include <dwarf.h>

#include "support/test.h"

#define SP 0x1000
#define CFA 0x2000
#define MOST_OPS 9

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// Each operation takes three bytes, so that a branch by 3 skips one.
static const struct example {
	struct {
		uint8_t atom;
		int64_t number, number2;
	} ops[MOST_OPS];
	int64_t value;
	enum stack_end failure; // STACK_RECORDED if there is none.
	uint8_t word_size;	// Default: 8.
} examples[] = {
	// clang-format off
	// A PLT stub's CFA, after its push.
	{ { { DW_OP_breg7, 8 }, { DW_OP_breg16 }, { DW_OP_lit15 }, { DW_OP_and }, { DW_OP_lit11 },
	    { DW_OP_ge }, { DW_OP_lit3 }, { DW_OP_shl }, { DW_OP_plus } }, SP + 16 },
	{ { { DW_OP_bregx, 7, 8 }, { DW_OP_deref } }, 0x2222222211111111 },
	{ { { DW_OP_breg7, 8 }, { DW_OP_deref_size, 4 } }, 0x11111111 },
	{ { { DW_OP_breg7, 12 }, { DW_OP_deref } }, 0x22222222, .word_size = 4 },
	{ { { DW_OP_lit0 }, { DW_OP_not } }, UINT32_MAX, .word_size = 4 },
	{ { { DW_OP_call_frame_cfa }, { DW_OP_plus_uconst, -8 } }, CFA - 8 },
	{ { { DW_OP_lit2 }, { DW_OP_lit7 }, { DW_OP_minus } }, -5 },
	{ { { DW_OP_consts, -7 }, { DW_OP_lit2 }, { DW_OP_div } }, -3 },
	{ { { DW_OP_consts, INT64_MIN }, { DW_OP_consts, -1 }, { DW_OP_div } }, INT64_MIN },
	{ { { DW_OP_lit7 }, { DW_OP_lit4 }, { DW_OP_mod }, { DW_OP_lit5 }, { DW_OP_mul } }, 15 },
	{ { { DW_OP_consts, -8 }, { DW_OP_lit1 }, { DW_OP_shra } }, -4 },
	{ { { DW_OP_consts, -8 }, { DW_OP_const1u, 60 }, { DW_OP_shr } }, 15 },
	{ { { DW_OP_lit1 }, { DW_OP_const1u, 64 }, { DW_OP_shl } }, 0 },
	{ { { DW_OP_consts, -1 }, { DW_OP_lit0 }, { DW_OP_lt } }, 1 },
	{ { { DW_OP_consts, -1 }, { DW_OP_lit0 }, { DW_OP_le } }, 1 },
	{ { { DW_OP_consts, -1 }, { DW_OP_lit0 }, { DW_OP_gt } }, 0 },
	{ { { DW_OP_lit5 }, { DW_OP_lit3 }, { DW_OP_or }, { DW_OP_lit7 }, { DW_OP_eq } }, 1 },
	{ { { DW_OP_lit5 }, { DW_OP_lit5 }, { DW_OP_ne } }, 0 },
	{ { { DW_OP_lit3 }, { DW_OP_neg }, { DW_OP_abs }, { DW_OP_lit6 }, { DW_OP_xor } }, 5 },
	{ { { DW_OP_lit1 }, { DW_OP_lit2 }, { DW_OP_swap }, { DW_OP_minus } }, 1 },
	{ { { DW_OP_lit1 }, { DW_OP_lit2 }, { DW_OP_lit3 }, { DW_OP_rot } }, 2 },
	{ { { DW_OP_lit1 }, { DW_OP_lit2 }, { DW_OP_lit3 }, { DW_OP_rot }, { DW_OP_pick, 2 } }, 3 },
	{ { { DW_OP_lit1 }, { DW_OP_lit2 }, { DW_OP_over }, { DW_OP_dup }, { DW_OP_drop } }, 1 },
	{ { { DW_OP_lit5 }, { DW_OP_lit1 }, { DW_OP_bra, 3 }, { DW_OP_lit6 }, { DW_OP_nop } }, 5 },
	{ { { DW_OP_lit5 }, { DW_OP_lit0 }, { DW_OP_bra, 3 }, { DW_OP_lit6 } }, 6 },
	{ { { DW_OP_lit5 }, { DW_OP_skip, 3 }, { DW_OP_lit6 } }, 5 },

	{ { { DW_OP_breg7, 16 }, { DW_OP_deref } }, .failure = STACK_COPY_TOO_SMALL },
	{ { { DW_OP_breg7, -8 }, { DW_OP_deref } }, .failure = STACK_BAD_UNWIND_DATA },
	{ { { DW_OP_breg3 } }, .failure = STACK_BAD_UNWIND_DATA },
	{ { { DW_OP_bregx, 1000 } }, .failure = STACK_BAD_UNWIND_DATA },
	{ { { DW_OP_lit1 }, { DW_OP_plus } }, .failure = STACK_BAD_UNWIND_DATA },
	{ { { DW_OP_lit1 }, { DW_OP_lit0 }, { DW_OP_div } }, .failure = STACK_BAD_UNWIND_DATA },
	{ { { DW_OP_lit1 }, { DW_OP_pick, 1 } }, .failure = STACK_BAD_UNWIND_DATA },
	{ { { DW_OP_lit1 }, { DW_OP_lit1 }, { DW_OP_fbreg } }, .failure = STACK_BAD_UNWIND_DATA },
	{ { { DW_OP_skip, -3 } }, .failure = STACK_BAD_UNWIND_DATA },
	{ { { DW_OP_lit1 }, { DW_OP_skip, -6 } }, .failure = STACK_BAD_UNWIND_DATA },
	// clang-format on
};

static void check(const struct example *example)
{
	struct cfi_op ops[MOST_OPS];
	uint32_t count = 0;
	for (; count < MOST_OPS && example->ops[count].atom; count++)
		ops[count] = (struct cfi_op){ example->ops[count].atom, example->ops[count].number,
					      example->ops[count].number2, 3 * count };
	struct register_set registers = { .known = 0 };
	register_set_put(&registers, 7, SP);
	register_set_put(&registers, 16, 0x40102b);
	static const uint64_t words[] = { 0, 0x2222222211111111 };
	struct stack_copy copy = { { (const uint8_t *)words, sizeof(words) }, SP, true };
	struct expression_inputs inputs = { &registers, &copy, example->word_size ?: 8, CFA };

	uint64_t value;
	enum stack_end why;
	bool has_value =
		expression_evaluate((struct cfi_expression){ ops, count }, &inputs, &value, &why);
	ck_assert_msg(has_value ? !example->failure && value == (uint64_t)example->value
				: why == example->failure,
		      "example %td gives %s", example - examples,
		      has_value ? format("%lld", (long long)value) : stack_end_name(why));
}

TEST(expressions_give_their_value_or_the_reason_why_they_have_none)
{
	for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
		check(&examples[i]);
}
