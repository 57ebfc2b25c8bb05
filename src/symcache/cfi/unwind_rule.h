// How to find a function's caller at one address: the call frame information (CFI) of a binary,
// both in full and compiled to the few bytes that nearly every address needs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "arch/arch.h"

enum rule_kind {
	RULE_FROM_SP = 1, // CFA = stack pointer + cfa_offset.
	RULE_FROM_FP,	  // CFA = frame pointer + cfa_offset.
	RULE_OUTERMOST,	  // The return address is undefined: a thread starts here.
	RULE_GENERAL,	  // Anything else, and every signal frame: see the cfi_row.
	RULE_NO_CFI,	  // The code is there, or has no file by nature, but no table covers it.
	RULE_FILE_MISSING,
	RULE_BUILD_ID_DIFFERS,
	// Only the unwinder finds these out.
	RULE_ON_OTHER_STACK, // That is where the callers are.
	RULE_SWITCHES_STACK, // The callers are being replaced.
};

// What a runtime knows of a function's caller that a table cannot say.
enum caller_kind {
	CALLER_CALLED,
	CALLER_INTERRUPTED,    // A signal's handler made it look as if it had called.
	CALLER_GONE,	       // The function hands it to a scheduler, and starts a stack anew.
	CALLER_ON_OTHER_STACK, // The function moves to another stack for its work.
	// The nearest callers are on another stack, but those further out are on this one. The rule
	// leads to a made-up frame that stands for the former.
	CALLER_MADE_UP,
};

// The caller's stack pointer is the canonical frame address (CFA).
struct unwind_rule {
	int32_t cfa_offset;
	int16_t fp_offset; // The caller's frame pointer is at CFA + this; 0 if it is unchanged.
	int16_t ra_offset; // The return address is at CFA + this; 0 if it is in the link register.
	uint8_t kind;	   // An enum rule_kind.
	uint8_t caller;	   // An enum caller_kind. The unwinder changes `kind` to suit it.
	// The function saves the register that hands an exception to its handler, as libgcc's do.
	bool may_return_to_handler : 1;
	// By a load, so its frame may be on another stack. From the unwinder.
	bool has_moved_sp : 1;
	bool omits_fp : 1; // Its table never says that a function has saved the frame pointer.
	// The frame pointer may point at a second frame record, which has no return address.
	bool has_spare_record : 1;
};
_Static_assert(sizeof(struct unwind_rule) == 12, "rules are copied into per-worker caches");

// At the first instruction of a function.
static inline struct unwind_rule frameless_rule(const struct arch *arch)
{
	return (struct unwind_rule){ .kind = RULE_FROM_SP,
				     .cfa_offset = (int32_t)arch_call_size(arch),
				     .ra_offset = (int16_t)-arch_call_size(arch) };
}

// One DWARF operation, as libdw's Dwarf_Op has it.
struct cfi_op {
	uint8_t atom;
	uint64_t number, number2;
	uint64_t offset; // In the encoded expression; branches count in these bytes.
};

struct cfi_expression {
	const struct cfi_op *ops;
	uint32_t count;
};

enum cfi_location {
	CFI_UNDEFINED,
	CFI_UNCHANGED,	   // Also a callee-saved register that the row does not mention.
	CFI_AT_OFFSET,	   // Saved at CFA + offset.
	CFI_IN_REGISTER,   // The register numbered `offset` holds it.
	CFI_AT_EXPRESSION, // Saved at the expression's result.
	CFI_IS_EXPRESSION, // The expression's result.
};

// Expressions start with an empty stack, and fetch the CFA by DW_OP_call_frame_cfa.
struct cfi_register {
	enum cfi_location location;
	int64_t offset;
	struct cfi_expression expression;
};

struct cfi_row {
	struct cfi_expression cfa; // A plain one is a single DW_OP_bregx.
	struct cfi_register registers[CFI_REGISTER_COUNT];
	uint8_t return_register; // Below CFI_REGISTER_COUNT.
	bool is_signal_frame;
};
