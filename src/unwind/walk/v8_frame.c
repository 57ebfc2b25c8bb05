#include "unwind/walk/v8_frame.h"

#include <elf.h>

#include "base/code/frame_kind.h"
#include "unwind/walk/no_cfi.h"

#define WORD_SIZE 8
#define MOST_ARGUMENTS 0xffff
// Before its prologue, optimized code may check that it is still valid.
#define LAST_PROLOGUE_START 0x12
// Baseline code begins with a call to a builtin that makes its frame.
#define LAST_RETURN_FROM_PROLOGUE 0x20
#define IN_CONTINUATION 1 // An offset that no call can return to.

// A caller passes the number of arguments in %rax, the code's start in %rcx, the context in %rsi
// and the function in %rdi. The prologue saves three of those.
enum {
	RAX = 0,
	RCX = 2,
	RBX,
	RSI,
	RDI,
	R8 = 8,
	R9,
	R10,
	REGISTER_COUNT
};
enum {
	CONTEXT_SLOT = 1,
	FUNCTION_SLOT,
	COUNT_SLOT
}; // In words below the frame pointer.

// Once it has left its frame, a function pops the arguments. If there are more than it has
// parameters, a register carries the return address past them. There is a row for each tier.
static const struct epilogue {
	uint8_t count, carrier;
} epilogues[] = { { RBX, RCX }, { R8, R9 }, { R8, R10 }, { RCX, R10 } };

static const struct unwind_rule in_doubt = { .kind = RULE_NO_CFI };

static bool read_registers(const struct walk *walk, const struct position *at,
			   const struct code_facts *facts, uint64_t values[REGISTER_COUNT])
{
	if (facts->managed != MANAGED_V8_FUNCTION || walk->arch != arch_of(EM_X86_64))
		return false;
	for (unsigned number = 0; number < REGISTER_COUNT; number++)
		if (!walk_register_at(walk, at, number, &values[number]))
			return false;
	return true;
}

// 0 if the copy lacks it.
static uint64_t word_at(const struct walk *walk, uint64_t address)
{
	uint64_t word;
	return stack_copy_read(&walk->copy, address, WORD_SIZE, &word) ? word : 0;
}

static bool may_be_count(uint64_t value)
{
	return value <= MOST_ARGUMENTS;
}

// Where the function starts that `address` may return to; 0 if it returns to none.
static uint64_t caller_of(const struct walk *walk, uint64_t address)
{
	if (!site_cache_is_mapped(walk->cache, walk->context, address - 1) ||
	    !no_cfi_is_return_address(walk, address))
		return 0;
	const struct code_facts *facts =
		code_facts_with_rule(walk->cache, walk->context, walk->arch, address, true);
	return facts->bytes_before && facts->bytes_after ? address - facts->bytes_before : 0;
}

// An earlier epilogue leaves an address in the register too, but in a recursive function nothing
// tells that from its own.
static bool may_carry_return(const struct walk *walk, const uint64_t *values)
{
	for (size_t i = 0; i < G_N_ELEMENTS(epilogues); i++) {
		uint64_t count = values[epilogues[i].count];
		if (count && may_be_count(count) && caller_of(walk, values[epilogues[i].carrier]))
			return true;
	}
	return false;
}

bool v8_enter_continuation(const struct walk *walk, struct position *at)
{
	if (!at->follows_fp ||
	    frame_kind_of(site_cache_mapping(walk->cache, walk->context, at->pc)->module) !=
		    FRAME_GENERATED)
		return false;
	const struct code_facts *facts =
		code_facts_with_rule(walk->cache, walk->context, walk->arch, at->pc, false);
	if (!facts || facts->managed != MANAGED_V8_BUILTIN || facts->bytes_before)
		return false;
	at->pc += IN_CONTINUATION;
	return true;
}

bool v8_frame_is_absent(const struct walk *walk, const struct position *at,
			const struct code_facts *facts, struct unwind_rule *rule)
{
	if (facts->managed == MANAGED_V8_BUILTIN) {
		if (!at->is_interrupted && facts->bytes_before == IN_CONTINUATION)
			return false;
		*rule = code_facts_generated_rule(walk->cache, walk->context, walk->arch, at->pc,
						  !at->is_interrupted);
		return rule->kind == RULE_FROM_SP && !rule->fp_offset;
	}
	if (facts->managed != MANAGED_V8_FUNCTION || walk->arch != arch_of(EM_X86_64))
		return false;
	if (!at->is_interrupted) {
		*rule = frameless_rule(walk->arch);
		return facts->bytes_before <= LAST_RETURN_FROM_PROLOGUE &&
		       caller_of(walk, word_at(walk, at->sp));
	}
	uint64_t values[REGISTER_COUNT];
	*rule = in_doubt;
	return facts->bytes_before > LAST_PROLOGUE_START &&
	       read_registers(walk, at, facts, values) && may_carry_return(walk, values);
}

static bool is_in_slot(const struct walk *walk, const struct position *at, uint64_t slot,
		       uint64_t value)
{
	return value && word_at(walk, at->fp - slot * WORD_SIZE) == value;
}

struct unwind_rule v8_frame_rule(const struct walk *walk, const struct position *at,
				 const struct code_facts *facts)
{
	uint64_t values[REGISTER_COUNT];
	if (!read_registers(walk, at, facts, values))
		return in_doubt;
	bool has_function = is_in_slot(walk, at, FUNCTION_SLOT, values[RDI]);
	if (facts->bytes_before <= LAST_PROLOGUE_START && !has_function &&
	    values[RCX] == at->pc - facts->bytes_before && may_be_count(values[RAX]))
		return frameless_rule(walk->arch);
	if (has_function && is_in_slot(walk, at, CONTEXT_SLOT, values[RSI]) &&
	    is_in_slot(walk, at, COUNT_SLOT, values[RAX]))
		return frame_record_rule(walk->arch, RULE_FROM_FP);
	bool may_hold_count = may_be_count(values[RAX]);
	for (size_t i = 0; i < G_N_ELEMENTS(epilogues); i++)
		may_hold_count |= may_be_count(values[epilogues[i].count]);
	return may_hold_count ? in_doubt : frame_record_rule(walk->arch, RULE_FROM_FP);
}
