#include "arch/aarch64.h"

#define SVC_0 0xd4000001
#define FP 29
#define LINK 30
#define SP 31 // In an address, and where a constant is added; elsewhere 31 is the zero register.

static uint32_t field(uint32_t word, unsigned first, unsigned count)
{
	return word >> first & ((1U << count) - 1);
}

static int64_t signed_field(uint32_t word, unsigned first, unsigned count)
{
	int64_t sign = 1LL << (count - 1);
	return (field(word, first, count) ^ sign) - sign;
}

static enum tracked data_register(uint32_t word, unsigned first)
{
	uint32_t number = field(word, first, 5);
	return number == FP ? TRACKED_FP : number == LINK ? TRACKED_LINK : UNTRACKED;
}

static enum tracked address_register(uint32_t word, unsigned first)
{
	return field(word, first, 5) == SP ? TRACKED_SP : data_register(word, first);
}

static void decode_branch(uint32_t word, struct instruction *out)
{
	if ((word & 0x7c000000) == 0x14000000) { // b, bl
		out->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		out->distance = signed_field(word, 0, 26) * AARCH64_INSTRUCTION_SIZE;
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
		out->flow = FLOW_BRANCH; // b.cond, cbz, cbnz
		out->distance = signed_field(word, 5, 19) * AARCH64_INSTRUCTION_SIZE;
		out->branches_if_equal = (word & 0xff00000f) == 0x54000000;
	} else if ((word & 0x7e000000) == 0x36000000) { // tbz, tbnz
		out->flow = FLOW_BRANCH;
		out->distance = signed_field(word, 5, 14) * AARCH64_INSTRUCTION_SIZE;
	} else if ((word & 0xfe000000) == 0xd6000000) { // br, blr, ret, and their signed forms
		uint32_t kind = field(word, 21, 2);
		// Stubs and tail calls jump through x16 or x17.
		bool returns = kind == 2 && field(word, 5, 5) >= LINK;
		bool leaves = returns || field(word, 6, 4) == 8;
		out->flow = kind == 1 ? FLOW_CALL : leaves ? FLOW_RETURN : FLOW_INDIRECT;
		out->jumps_indirectly = kind != 1 && !returns;
	} else if ((word & 0xffc0001f) == 0x5500001f) { // retaasppc, retabsppc
		out->flow = FLOW_RETURN;
	} else if ((word & 0xffe00000) == 0xd4200000) { // brk
		out->flow = FLOW_TRAP;
	}
}

// Of one register or a pair. Mode 1 adds the offset to the base afterwards, and mode 3 before.
static void add_transfer(uint32_t word, struct instruction *out, bool is_pair, uint32_t mode,
			 int64_t offset)
{
	enum tracked base = address_register(word, 5);
	bool is_vector = field(word, 26, 1), is_whole = field(word, 30, 2) == (is_pair ? 2 : 3);
	bool is_load = field(word, 22, is_pair ? 1 : 2);
	for (unsigned i = 0; !is_vector && i <= is_pair; i++)
		instruction_add(out, is_load ? EFFECT_LOAD : EFFECT_STORE,
				data_register(word, 10 * i), is_whole ? base : UNTRACKED,
				(mode == 1 ? 0 : offset) + 8 * i);
	out->stores_outside_frame = !is_load && base == UNTRACKED;
	if (mode & 1)
		instruction_add(out, EFFECT_SET, base, base, offset);
}

static void decode_transfer(uint32_t word, struct instruction *out)
{
	uint32_t size = field(word, 30, 2);
	if ((word & 0x3a000000) == 0x28000000) { // ldp, stp
		int64_t scale = 4 << (field(word, 26, 1) ? size : size >> 1);
		add_transfer(word, out, true, field(word, 23, 2),
			     signed_field(word, 15, 7) * scale);
	} else if ((word & 0x3b000000) == 0x39000000) { // ldr, str with a scaled offset
		add_transfer(word, out, false, 0, field(word, 10, 12) << size);
	} else if ((word & 0x3b200000) == 0x38000000) { // The same, unscaled
		add_transfer(word, out, false, field(word, 10, 2), signed_field(word, 12, 9));
	} else if (!field(word, 26, 1) && field(word, 22, 1)) {
		instruction_clobber(out, data_register(word, 0));
	}
}

// mov sp, xN; or add sp, sp, xN, with which libgcc ends a throw.
static bool may_replace_sp(uint32_t word)
{
	return ((word & 0xfffffc1f) == 0x9100001f && field(word, 5, 5) < FP) ||
	       (word & 0xffe0ffff) == 0x8b2063ff;
}

bool aarch64_may_load_sp(const uint8_t *code)
{
	struct cursor cursor = cursor_over(code, SP_SEARCH_SIZE);
	while (cursor_left(&cursor))
		if (may_replace_sp(cursor_u32(&cursor)))
			return true;
	return false;
}

static void decode_arithmetic(uint32_t word, struct instruction *out)
{
	bool sets_flags = field(word, 29, 1);
	if (may_replace_sp(word) && field(word, 5, 5) != SP)
		out->new_sp = NEW_SP_FROM_REGISTER;
	if ((word & 0x7fc0001f) == 0x7100001f) { // cmp
		out->compared_with = field(word, 10, 12);
	} else if ((word & 0xbf800000) == 0x91000000) { // add, sub, and mov to or from sp
		int64_t amount = field(word, 10, 12) << 12 * field(word, 22, 1);
		instruction_add(out, EFFECT_SET, address_register(word, 0),
				address_register(word, 5), field(word, 30, 1) ? -amount : amount);
	} else if ((word & ~31U) == 0xd2800000 || (word & ~31U) == 0xaa1f03e0) { // mov #0, mov xzr
		instruction_add(out, EFFECT_ZERO, data_register(word, 0), UNTRACKED, 0);
	} else if (((word & 0x1fe00000) == 0x0b200000 && !sets_flags) || // add, sub of a register
		   (word & 0x7f800000) == 0x12000000) {			 // and
		instruction_clobber(out, address_register(word, 0));
	} else {
		instruction_clobber(out, data_register(word, 0));
	}
}

// With PAuth_LR. The older instructions that do so are hints.
static bool signs_or_checks_link(uint32_t word)
{
	return (word & 0xffff801f) == 0xdac1801e;
}

// Signing and checking the link register count as doing nothing.
struct instruction aarch64_decode(struct bytes code)
{
	struct cursor cursor = cursor_over(code.data, code.size);
	uint32_t word = cursor_u32(&cursor);
	struct instruction out = { .size = AARCH64_INSTRUCTION_SIZE,
				   .is_system_call = word == SVC_0 };
	if (word >> 16 == 0)
		out.flow = FLOW_UNKNOWN;
	else if ((word & 0x1c000000) == 0x14000000)
		decode_branch(word, &out);
	else if ((word & 0x0a000000) == 0x08000000)
		decode_transfer(word, &out);
	else if ((word & 0xffa0f000) == 0x04205000) // addvl, addpl, addsvl, addspl
		instruction_clobber(&out, address_register(word, 0));
	else if ((word & 0x1c000000) == 0x10000000 ||
		 ((word & 0x0e000000) == 0x0a000000 && !signs_or_checks_link(word)))
		decode_arithmetic(word, &out);
	return out;
}
