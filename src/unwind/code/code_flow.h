// Works out an unwind rule from machine code that has no CFI, by running it on symbolic values:
// from the function's start to the address, or from the address on to a return.
#pragma once

#include "arch/arch.h"
#include "symcache/symcache.h"

// Generated code of this size is no single function: the JVM's interpreter and .NET's blocks of
// stubs have many entries.
#define SMALLEST_CODE_BLOB 65536

#define DECODED_SLOTS 8192

// The searches for the addresses of one function go through much the same instructions.
struct decoded_slot {
	const struct module *module;
	const struct arch *arch;
	uint64_t offset;
	struct instruction instruction;
};

// All are offsets in the module.
struct code_query {
	const struct arch *arch;
	struct symcache *cache;
	const struct module *module;
	uint64_t offset; // Of the next instruction.
	bool is_return_address;
	uint64_t function_start, function_end; // Equal if no symbol says.
	struct decoded_slot *decoded;	       // DECODED_SLOTS of them, for one thread; or NULL.
	bool reads_generated_code;	       // Of the function, and not a file's.
};

// The caller's frame pointer and the return address, side by side, at the register that `kind`
// says.
struct unwind_rule frame_record_rule(const struct arch *arch, enum rule_kind kind);

// The kind is RULE_NO_CFI if the code does not tell, or cannot be read; and RULE_GENERAL if it has
// a frame that no rule describes, or may have none.
struct unwind_rule code_flow_rule(const struct code_query *query);
#define FP_DISTANCE_UNKNOWN (-1)
// How far above the stack pointer the function has saved its caller's frame pointer.
int32_t code_flow_fp_distance(const struct code_query *query);
// Whether the function that starts at the address can end in a jump to any other.
bool code_flow_may_jump_on(const struct code_query *query);
// Whether the code can go on to be a thread's first function, as clone() does in the child. The
// frame pointer must hold the caller's value.
bool code_flow_may_start_thread(const struct code_query *query);
