// What the machine code at an address tells the unwinder where there is no CFI. A worker finds it
// out once for each site.
#pragma once

#include "unwind/code/code_flow.h"
#include "unwind/sites/site_cache.h"

struct code_facts {
	const struct arch *arch; // As whose code it was read.
	bool is_readable;
	bool follows_call, follows_direct_call;
	int32_t callee_distance;  // From the address, after a direct call.
	bool follows_system_call; // A call to the stub in the vdso that makes those.
	bool ends_fiber;	  // A new stack's first function is made to return here.
	const struct signal_frame *signal_frame; // If the code is its trampoline.
	uint8_t popped;				 // What the trampoline has popped by then.

	// Only from code_facts_with_rule().
	struct unwind_rule rule;
	// The function reaches this far back from the address, and this far on. 0 without a symbol.
	uint64_t bytes_before, bytes_after;
	bool has_symbol;
	uint8_t managed;       // An enum managed_kind.
	bool may_start_thread; // Then the rule holds only in the parent.

	struct unwind_rule generated_rule; // Only from code_facts_generated_rule().

	// Only from code_facts_of_call(); see code_flow.h.
	bool knows_call;
	bool callee_may_jump_on;
	int32_t fp_distance;
};

// `pc` is the address of the next instruction. NULL if no code is mapped there. The results last as
// long as the cache.
const struct code_facts *code_facts_at(struct site_cache *cache, struct code_context *context,
				       const struct arch *arch, uint64_t pc,
				       bool is_return_address);
const struct code_facts *code_facts_with_rule(struct site_cache *cache,
					      struct code_context *context, const struct arch *arch,
					      uint64_t pc, bool is_return_address);
// What the instructions in a jitdump say of the address, which must be mapped.
struct unwind_rule code_facts_generated_rule(struct site_cache *cache, struct code_context *context,
					     const struct arch *arch, uint64_t pc,
					     bool is_return_address);
// The address must be mapped, and follow a call.
const struct code_facts *code_facts_of_call(struct site_cache *cache, struct code_context *context,
					    const struct arch *arch, uint64_t return_address);
