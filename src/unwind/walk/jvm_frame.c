#include "unwind/walk/jvm_frame.h"

#include <elf.h>

#include "base/code/frame_kind.h"

#define WORD_SIZE 8
#define STACK_ALIGNMENT 16
#define RAX 0
// A method without calls that is no longer than this has nothing to spill, and so the least frame.
#define LONGEST_TINY_METHOD 0x90
#define LEAST_FRAME 32
#define LARGEST_TINY_FRAME 0x50 // Below the frame pointer, also in one with calls.
#define MOST_STUB_PERCENT 30	// Of a method's size. Its epilogues nearly always lie before that.

// A prologue starts at an aligned offset, after the check of the receiver's class if there is one.
// It has one of two shapes:
//
//    0  mov %eax,-N(%rsp)       0  sub $N,%rsp
//    7  push %rbp               7  mov %rbp,N-8(%rsp)
//    8  mov %rsp,%rbp          12  mov %rsp,%rbp
//   11  sub $N,%rsp            15  add $N-8,%rbp
//
// The second is for methods without calls, and from the optimizing compiler only.
enum {
	AFTER_PUSH = 8,
	AFTER_SUB = 7,
	AFTER_STORE = 12,
	BEFORE_ADD = 15
};

static const struct prologue_starts {
	uint64_t alignment, last;
} pushing = { 8, 64 }, storing = { 16, 32 };

static const struct unwind_rule in_doubt = { .kind = RULE_NO_CFI };

static bool may_be_at(const struct code_facts *facts, struct prologue_starts starts, uint64_t step)
{
	uint64_t start = facts->bytes_before - step;
	return start <= starts.last && start % starts.alignment == 0;
}

bool is_jvm_frame(const struct walk *walk, const struct position *at,
		  const struct code_facts *facts)
{
	bool is_known_at_calls =
		facts->managed == MANAGED_JVM_STUB || facts->managed == MANAGED_JVM_TRAP;
	return (facts->managed == MANAGED_JVM_METHOD || facts->managed == MANAGED_JVM_ADAPTER ||
		(is_known_at_calls && !at->is_interrupted)) &&
	       walk->arch == arch_of(EM_X86_64);
}

static bool is_generated(const struct walk *walk, uint64_t address)
{
	return frame_kind_of(site_cache_mapping(walk->cache, walk->context, address - 1)->module) ==
	       FRAME_GENERATED;
}

// The facts of the word at `slot` if it points to generated code, as only that calls a method.
static const struct code_facts *caller_at(const struct walk *walk, uint64_t slot)
{
	uint64_t address;
	if (!stack_copy_read(&walk->copy, slot, WORD_SIZE, &address) ||
	    !is_generated(walk, address))
		return NULL;
	return code_facts_with_rule(walk->cache, walk->context, walk->arch, address, true);
}

// The same for a frame record at `slot`, if it holds the frame pointer.
static const struct code_facts *caller_in_record(const struct walk *walk, const struct position *at,
						 uint64_t slot)
{
	uint64_t saved;
	return stack_copy_read(&walk->copy, slot, WORD_SIZE, &saved) && saved == at->fp
		       ? caller_at(walk, slot + WORD_SIZE)
		       : NULL;
}

// Whether the frame pointer may be that of a frame further out, at a slot of what would then be the
// method's own record. Without -XX:+PreserveFramePointer only the interpreter and stubs set the
// register, so the method that they have called has saved it.
static bool may_be_own_record(const struct walk *walk, const struct position *at,
			      const struct code_facts *facts, uint64_t slot)
{
	// There the register is still the caller's, and so lies beyond a whole frame.
	if (at->is_interrupted && may_be_at(facts, storing, AFTER_SUB) &&
	    at->fp - at->sp >= LEAST_FRAME)
		return caller_at(walk, slot + WORD_SIZE);
	const struct code_facts *caller = caller_in_record(walk, at, slot);
	if (!caller || caller->managed != MANAGED_JVM_METHOD)
		return caller;
	return at->is_interrupted && (slot == at->sp ? may_be_at(facts, pushing, AFTER_PUSH)
						     : may_be_at(facts, storing, AFTER_STORE));
}

static bool fp_is_own(const struct walk *walk, const struct position *at,
		      const struct code_facts *facts)
{
	if (at->follows_fp)
		return true;
	if (at->is_interrupted && at->fp == at->sp)
		return !may_be_at(facts, storing, BEFORE_ADD);
	uint64_t end = MIN(at->fp, walk->copy.start + walk->copy.bytes.size);
	for (uint64_t slot = at->sp; slot < end; slot += WORD_SIZE)
		if (may_be_own_record(walk, at, facts, slot))
			return false;
	return true;
}

// Within the second prologue, where the body of a method cannot be taken for that.
static bool is_making_least_frame(const struct position *at, const struct code_facts *facts)
{
	if (!at->is_interrupted || at->sp % STACK_ALIGNMENT ||
	    facts->bytes_before + facts->bytes_after > LONGEST_TINY_METHOD)
		return false;
	if (at->fp == at->sp)
		return may_be_at(facts, storing, BEFORE_ADD);
	return (may_be_at(facts, storing, AFTER_SUB) || may_be_at(facts, storing, AFTER_STORE)) &&
	       (facts->bytes_before <= AFTER_STORE || at->fp - at->sp > LARGEST_TINY_FRAME);
}

// A method calls an interpreted one by way of a stub among its own last bytes. That looks like the
// epilogue of a recursive call.
static bool may_be_in_call_stub(const struct walk *walk, const struct position *at,
				const struct code_facts *facts)
{
	uint64_t top, size = facts->bytes_before + facts->bytes_after;
	return 100 * (uint64_t)facts->bytes_after <= MOST_STUB_PERCENT * size &&
	       stack_copy_read(&walk->copy, at->sp, WORD_SIZE, &top) &&
	       top - (at->pc - facts->bytes_before) < facts->bytes_before;
}

static struct unwind_rule method_rule(const struct walk *walk, const struct position *at,
				      const struct code_facts *facts)
{
	if (is_making_least_frame(at, facts) && caller_at(walk, at->sp + LEAST_FRAME - WORD_SIZE))
		return (struct unwind_rule){ .kind = RULE_FROM_SP,
					     .cfa_offset = LEAST_FRAME,
					     .fp_offset = at->fp == at->sp ? -2 * WORD_SIZE : 0,
					     .ra_offset = -WORD_SIZE };
	if (at->is_interrupted && at->sp % STACK_ALIGNMENT && caller_at(walk, at->sp))
		return may_be_in_call_stub(walk, at, facts) ? in_doubt : frameless_rule(walk->arch);
	if (at->is_interrupted && facts->bytes_before == AFTER_PUSH &&
	    caller_in_record(walk, at, at->sp))
		return frame_record_rule(walk->arch, RULE_FROM_SP);
	return fp_is_own(walk, at, facts) ? frame_record_rule(walk->arch, RULE_FROM_FP) : in_doubt;
}

// An adapter has no frame. The return address is on top of the stack, but for the moment when %rax
// carries it past the arguments.
static struct unwind_rule adapter_rule(const struct walk *walk, const struct position *at)
{
	uint64_t carried, top;
	if (!walk_register_at(walk, at, RAX, &carried) ||
	    !stack_copy_read(&walk->copy, at->sp, WORD_SIZE, &top) || !is_generated(walk, top))
		return in_doubt;
	return carried == top || !is_generated(walk, carried) ? frameless_rule(walk->arch)
							      : in_doubt;
}

// The barrier at a method's entry pushes -1 before it makes its frame.
static struct unwind_rule stub_rule(const struct walk *walk, const struct position *at)
{
	struct unwind_rule rule = frame_record_rule(walk->arch, RULE_FROM_FP);
	uint64_t word;
	if (stack_copy_read(&walk->copy, at->fp + WORD_SIZE, WORD_SIZE, &word) &&
	    word == UINT64_MAX) {
		rule.cfa_offset += WORD_SIZE;
		rule.fp_offset -= WORD_SIZE;
	}
	return rule;
}

struct unwind_rule jvm_frame_rule(const struct walk *walk, const struct position *at,
				  const struct code_facts *facts)
{
	switch (facts->managed) {
	case MANAGED_JVM_ADAPTER:
		return adapter_rule(walk, at);
	case MANAGED_JVM_STUB:
		return stub_rule(walk, at);
	case MANAGED_JVM_TRAP:
		return caller_in_record(walk, at, at->sp)
			       ? frame_record_rule(walk->arch, RULE_FROM_SP)
			       : in_doubt;
	default:
		return method_rule(walk, at, facts);
	}
}
