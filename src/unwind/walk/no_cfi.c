#include "unwind/walk/no_cfi.h"

#include "unwind/sites/code_facts.h"
#include "unwind/walk/dotnet_stub.h"
#include "unwind/walk/frame_owner.h"
#include "unwind/walk/jvm_frame.h"
#include "unwind/walk/v8_frame.h"

// A frame pointer further than this from the stack pointer is taken to be something else.
#define LARGEST_FRAME (1 << 20)
#define LONGEST_PROLOGUE 64
// No code has made room on the stack within fewer bytes: in general, and in a function of V8.
#define SHORTEST_PROLOGUE 5
#define SHORTEST_V8_PROLOGUE 11
#define MOST_WORDS_TO_FIRST_FRAME 32

uint64_t walk_strip_signature(const struct walk *walk, uint64_t return_address)
{
	uint64_t address = return_address & walk->arch->address_mask;
	for (const uint8_t *bits = walk->arch->address_widths; *bits; bits++) {
		uint64_t narrow = address & ((1ULL << *bits) - 1);
		if (site_cache_is_mapped(walk->cache, walk->context, narrow))
			return narrow;
	}
	return address;
}

static bool is_in_vdso(const struct walk *walk, const struct position *at)
{
	uint64_t address = at->pc - !at->is_interrupted;
	return site_cache_mapping(walk->cache, walk->context, address)->module->kind == MODULE_VDSO;
}

static const struct signal_frame *signal_frame_by_magic(const struct walk *walk,
							const struct position *at)
{
	for (size_t i = 0; i < G_N_ELEMENTS(walk->arch->signal_frames); i++) {
		const struct signal_frame *frame = &walk->arch->signal_frames[i];
		uint64_t word;
		if (frame->magic &&
		    (!frame->magic_is_common || (!at->is_interrupted && is_in_vdso(walk, at))) &&
		    stack_copy_read(&walk->copy, at->sp + frame->magic_offset, 4, &word) &&
		    word == frame->magic)
			return frame;
	}
	return NULL;
}

const struct signal_frame *no_cfi_signal_frame(const struct walk *walk, const struct position *at,
					       uint64_t *registers)
{
	const struct code_facts *facts =
		code_facts_at(walk->cache, walk->context, walk->arch, at->pc, !at->is_interrupted);
	const struct signal_frame *frame =
		facts && facts->is_readable ? facts->signal_frame : signal_frame_by_magic(walk, at);
	if (frame && registers)
		*registers = at->sp + frame->registers_offset - (facts ? facts->popped : 0);
	return frame;
}

bool no_cfi_is_return_address(const struct walk *walk, uint64_t address)
{
	const struct code_facts *facts =
		code_facts_at(walk->cache, walk->context, walk->arch, address, true);
	if (!facts)
		return false;
	if (!facts->is_readable || facts->follows_call || facts->signal_frame)
		return true;
	// A new thread or coroutine gets a made-up return address.
	struct cached_site *site = site_cache_find(walk->cache, walk->context, address, false);
	return facts->ends_fiber || site_cache_rule(walk->cache, site).kind == RULE_OUTERMOST;
}

bool walk_sampled_link(const struct walk *walk, uint64_t *ret)
{
	uint64_t link;
	if (!walk_sampled_register(walk, walk->arch->register_bits[walk->arch->link], &link))
		return false;
	uint64_t address = walk_strip_signature(walk, link);
	if (site_cache_is_mapped(walk->cache, walk->context, address - 1) &&
	    !no_cfi_is_return_address(walk, address))
		return false;
	*ret = link;
	return true;
}

// Whether the word at `slot` could be the return address of the function that has `own` facts, and
// not just what an earlier call left there.
static bool holds_own_return(const struct walk *walk, const struct code_facts *own, uint64_t slot)
{
	uint64_t word;
	if (!stack_copy_read(&walk->copy, slot, walk->arch->word_size, &word))
		return false;
	word = walk_strip_signature(walk, word);
	if (!no_cfi_is_return_address(walk, word))
		return false;
	if (own->is_readable ||
	    !code_facts_at(walk->cache, walk->context, walk->arch, word, true)->follows_direct_call)
		return true;
	// A direct call gets from a file to generated code only by way of a stub. Compiled code
	// uses none, and past the prologue an old word is far more likely. But V8's builtins call
	// functions so, whose epilogues take their time.
	struct cached_site *site = site_cache_find(walk->cache, walk->context, word - 1, false);
	return site_cache_rule(walk->cache, site).kind == RULE_NO_CFI &&
	       (own->bytes_before < LONGEST_PROLOGUE || own->managed == MANAGED_V8_FUNCTION) &&
	       code_facts_of_call(walk->cache, walk->context, walk->arch, word)->callee_may_jump_on;
}

static bool is_in_system_call_stub(const struct walk *walk, const struct position *at)
{
	const struct arch *arch = walk->arch;
	uint64_t slot = at->sp + arch->system_call.frame_size - arch->word_size, word;
	if (!arch->system_call.code.size || !is_in_vdso(walk, at) ||
	    !stack_copy_read(&walk->copy, slot, arch->word_size, &word))
		return false;
	const struct code_facts *caller =
		code_facts_at(walk->cache, walk->context, arch, word, true);
	return caller && caller->follows_system_call;
}

static bool checked_step(const struct walk *walk, struct unwind_rule rule, struct position *at,
			 enum stack_end *end)
{
	size_t word_size = walk->arch->word_size;
	if (rule.kind == RULE_FROM_FP && (at->fp % word_size || at->fp - at->sp > LARGEST_FRAME))
		return false;
	enum stack_end why;
	if (!walk_step(&walk->copy, word_size, rule, at, &why)) {
		if (why == STACK_COPY_TOO_SMALL || why == STACK_NOT_COPIED)
			*end = why;
		return false;
	}
	at->pc = walk_strip_signature(walk, at->pc);
	at->follows_fp = rule.kind == RULE_FROM_FP;
	return no_cfi_is_return_address(walk, at->pc) || no_cfi_signal_frame(walk, at, NULL) ||
	       v8_enter_continuation(walk, at);
}

static struct unwind_rule system_call_rule(const struct arch *arch)
{
	struct unwind_rule rule = frameless_rule(arch);
	rule.cfa_offset = arch->system_call.frame_size;
	rule.fp_offset = (int16_t)-rule.cfa_offset;
	return rule;
}

static bool saves_fp_at(const struct walk *walk, const struct position *at,
			const struct code_facts *facts, uint64_t slot)
{
	uint64_t word;
	return stack_copy_read(&walk->copy, slot, walk->arch->word_size, &word) && word == at->fp &&
	       holds_own_return(walk, facts, slot + walk->arch->word_size);
}

// Whether the top of the stack may be a slot that still holds what an earlier call left there.
static bool may_have_unused_slots(const struct code_facts *facts)
{
	return facts->bytes_before >=
	       (facts->managed == MANAGED_V8_FUNCTION ? SHORTEST_V8_PROLOGUE : SHORTEST_PROLOGUE);
}

// The JVM's interpreter is one function, which calls itself and keeps such addresses in its frame.
// To step over one makes no false caller.
static bool returns_to_itself(const struct walk *walk, const struct position *at,
			      const struct code_facts *facts, uint64_t slot)
{
	uint64_t word;
	return facts->managed && may_have_unused_slots(facts) &&
	       stack_copy_read(&walk->copy, slot, walk->arch->word_size, &word) &&
	       word - (at->pc - facts->bytes_before) < facts->bytes_before + facts->bytes_after;
}

// Code that keeps no frame pointer may leave that of a function further out in the register. To
// follow it would skip frames. Such code often saves the register still, which gives it away.
static bool fp_is_inherited(const struct walk *walk, const struct position *at,
			    const struct code_facts *facts)
{
	uint64_t end = MIN(at->fp, walk->copy.start + walk->copy.bytes.size);
	for (uint64_t slot = at->sp; slot < end; slot += walk->arch->word_size)
		if (saves_fp_at(walk, at, facts, slot) &&
		    !returns_to_itself(walk, at, facts, slot + walk->arch->word_size))
			return true;
	return false;
}

static bool fp_is_own(const struct walk *walk, const struct position *at,
		      const struct code_facts *facts)
{
	// V8's functions set the register as soon as they have saved it.
	bool is_set = at->follows_fp || facts->managed == MANAGED_V8_FUNCTION;
	return at->fp - at->sp <= LARGEST_FRAME && (is_set || !fp_is_inherited(walk, at, facts)) &&
	       !frame_is_owned_by_caller(walk, at, facts);
}

// An interrupted function may not have its frame yet, or any more, or ever.
static struct unwind_rule rule_for_interrupted(const struct walk *walk, const struct position *at,
					       const struct code_facts *facts)
{
	const struct arch *arch = walk->arch;
	const struct unwind_rule by_fp = frame_record_rule(arch, RULE_FROM_FP),
				 none = { .kind = RULE_NO_CFI };
	if (facts->has_symbol && !facts->bytes_before)
		return frameless_rule(arch);
	if (is_in_system_call_stub(walk, at))
		return system_call_rule(arch);
	if (saves_fp_at(walk, at, facts, at->sp))
		return facts->is_readable || !may_have_unused_slots(facts)
			       ? frame_record_rule(arch, RULE_FROM_SP)
			       : none;
	// This may be the return address, or what an earlier call left in a slot of the frame.
	if (arch->link == NO_REGISTER)
		return holds_own_return(walk, facts, at->sp) &&
				       !returns_to_itself(walk, at, facts, at->sp)
			       ? none
			       : by_fp;

	// The link register is used up once the frame holds it, or the function has made a call.
	uint64_t link = walk_strip_signature(walk, at->link), saved = 0;
	stack_copy_read(&walk->copy, at->fp + arch->word_size, arch->word_size, &saved);
	if (link == walk_strip_signature(walk, saved) ||
	    link - (at->pc - facts->bytes_before) < facts->bytes_before + facts->bytes_after)
		return by_fp;
	return facts->has_symbol ? frameless_rule(arch) : none;
}

// With a link register a frame record can be anywhere in its frame, so it does not tell the
// caller's stack pointer. The caller's own record does, if its rule says where in its frame that
// is.
static bool recover_sp(const struct walk *walk, struct position *at)
{
	struct cached_site *caller = site_cache_find(walk->cache, walk->context, at->pc - 1, false);
	struct unwind_rule rule = site_cache_rule(walk->cache, caller);
	if (rule.kind != RULE_FROM_SP)
		return true;
	uint64_t least = at->sp;
	at->sp = at->fp - rule.fp_offset - rule.cfa_offset;
	return rule.fp_offset && at->sp - least <= LARGEST_FRAME;
}

// To read and follow the code costs far more than the frame pointer, so it only settles doubts.
static bool step_by_generated_code(const struct walk *walk, const struct code_facts *facts,
				   struct position *at, enum stack_end *end)
{
	// The callees of managed code may pop their arguments.
	if (facts->managed && !at->is_interrupted)
		return false;
	struct unwind_rule rule = code_facts_generated_rule(walk->cache, walk->context, walk->arch,
							    at->pc, !at->is_interrupted);
	if (rule.kind == RULE_NO_CFI && facts->managed && !is_jvm_frame(walk, at, facts) &&
	    !may_have_unused_slots(facts) && walk->arch->link == NO_REGISTER &&
	    holds_own_return(walk, facts, at->sp))
		rule = frameless_rule(walk->arch);
	if (rule.kind == RULE_NO_CFI)
		rule = v8_frame_rule(walk, at, facts);
	if (rule.kind > RULE_FROM_FP && is_in_dotnet_stub(walk, at))
		rule = frameless_rule(walk->arch);
	return rule.kind <= RULE_FROM_FP && checked_step(walk, rule, at, end);
}

static struct unwind_rule rule_by_frame_pointer(const struct walk *walk, const struct position *at,
						const struct code_facts *facts)
{
	if (is_jvm_frame(walk, at, facts))
		return jvm_frame_rule(walk, at, facts);
	struct unwind_rule rule;
	if (v8_frame_is_absent(walk, at, facts, &rule))
		return rule;
	rule = at->is_interrupted ? rule_for_interrupted(walk, at, facts)
				  : frame_record_rule(walk->arch, RULE_FROM_FP);
	if (rule.kind == RULE_FROM_FP && !fp_is_own(walk, at, facts))
		rule.kind = RULE_NO_CFI;
	return rule;
}

static bool step_by_frame_pointer(const struct walk *walk, const struct code_facts *facts,
				  struct position *at, enum stack_end *end)
{
	struct unwind_rule rule = rule_by_frame_pointer(walk, at, facts);
	if (rule.kind == RULE_NO_CFI)
		return step_by_generated_code(walk, facts, at, end);
	if (!checked_step(walk, rule, at, end))
		return false;
	// A stub has a frame even where the methods that call it have none.
	at->follows_fp &= facts->managed != MANAGED_JVM_STUB;
	return walk->arch->link == NO_REGISTER || recover_sp(walk, at);
}

static bool is_call_from_first_frame(const struct walk *walk, uint64_t address)
{
	struct cached_site *site = site_cache_find(walk->cache, walk->context, address - 1, false);
	enum rule_kind kind = site_cache_rule(walk->cache, site).kind;
	if (kind == RULE_NO_CFI)
		kind = code_facts_with_rule(walk->cache, walk->context, walk->arch, address, true)
			       ->rule.kind;
	return kind == RULE_OUTERMOST;
}

// The functions that call main() and a thread's function never return, so without a symbol nothing
// tells their frame. But if the next return address is the first frame's, no other lies between.
static bool step_to_first_frame(const struct walk *walk, struct position *at)
{
	size_t size = walk->arch->word_size;
	// With a link register, the return address need not be on the stack.
	if (walk->arch->link != NO_REGISTER)
		return false;
	uint64_t slot = at->sp, word;
	for (; slot < at->sp + MOST_WORDS_TO_FIRST_FRAME * size; slot += size) {
		if (!stack_copy_read(&walk->copy, slot, size, &word))
			return false;
		word = walk_strip_signature(walk, word);
		if (!no_cfi_is_return_address(walk, word))
			continue;
		if (!code_facts_at(walk->cache, walk->context, walk->arch, word, true)
			     ->follows_call ||
		    !is_call_from_first_frame(walk, word))
			return false;
		*at = (struct position){ .pc = word, .sp = slot + size };
		return true;
	}
	return false;
}

bool no_cfi_step(const struct walk *walk, struct position *at, enum stack_end *end)
{
	// A missing file's code may well keep no frame pointer. The vdso's does.
	if (*end == STACK_COMPLETE || (*end != STACK_NO_UNWIND_DATA && !is_in_vdso(walk, at)))
		return false;
	const struct code_facts *facts = code_facts_with_rule(
		walk->cache, walk->context, walk->arch, at->pc, !at->is_interrupted);
	if (facts->rule.kind == RULE_OUTERMOST || facts->may_start_thread)
		*end = STACK_COMPLETE;
	if (facts->rule.kind <= RULE_FROM_FP)
		return checked_step(walk, facts->rule, at, end);
	if (facts->rule.kind == RULE_OUTERMOST)
		return false;
	return (facts->is_readable && step_to_first_frame(walk, at)) ||
	       (facts->rule.kind == RULE_NO_CFI && step_by_frame_pointer(walk, facts, at, end));
}
