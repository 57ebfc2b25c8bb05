#include "unwind/walk/frame_owner.h"

#include "base/code/frame_kind.h"
#include "unwind/walk/no_cfi.h"

#define LOWEST_CODE_ADDRESS 0x10000 // Linux maps nothing below, by default.

// The facts of the word at `slot` if it follows a call in a file, and else NULL.
static const struct code_facts *return_in_file(const struct walk *walk, uint64_t slot,
					       uint64_t *address)
{
	if (!stack_copy_read(&walk->copy, slot, walk->arch->word_size, address) ||
	    *address < LOWEST_CODE_ADDRESS || *address - walk->copy.start < LARGEST_COPY)
		return NULL;
	*address = walk_strip_signature(walk, *address);
	if (site_cache_mapping(walk->cache, walk->context, *address)->module->kind != MODULE_FILE)
		return NULL;
	const struct code_facts *facts =
		code_facts_at(walk->cache, walk->context, walk->arch, *address, true);
	return facts && facts->follows_call ? facts : NULL;
}

static struct unwind_rule rule_before(const struct walk *walk, uint64_t return_address)
{
	return site_cache_rule(walk->cache, site_cache_find(walk->cache, walk->context,
							    return_address - 1, false));
}

// Whether a function without a frame pointer, stopped at `sp`, has a caller below the record.
static bool has_caller_below(const struct walk *walk, struct unwind_rule rule, uint64_t sp,
			     uint64_t fp)
{
	uint64_t slot = sp + rule.cfa_offset + rule.ra_offset, address;
	return slot <= fp + walk->arch->word_size &&
	       stack_copy_read(&walk->copy, slot, walk->arch->word_size, &address) &&
	       no_cfi_is_return_address(walk, address);
}

static bool record_leads_to_file(const struct walk *walk, uint64_t fp)
{
	uint64_t address;
	return return_in_file(walk, fp + walk->arch->word_size, &address);
}

// Whether `slot` holds the return address of a call that is still running.
static bool is_running_call(const struct walk *walk, uint64_t slot, uint64_t fp)
{
	uint64_t address, sp = slot + walk->arch->word_size;
	const struct code_facts *facts = return_in_file(walk, slot, &address);
	if (!facts)
		return false;
	// It takes an indirect call to get from a compiler's code to other kinds, unless the callee
	// ends in a jump. In frames of a virtual machine, an old call is far more likely than that.
	bool is_indirect = !facts->follows_direct_call;
	if (!is_indirect && !record_leads_to_file(walk, fp))
		return false;
	struct unwind_rule rule = rule_before(walk, address);
	// A link register is saved anywhere in a frame, so its slot tells nothing.
	if (walk->arch->link != NO_REGISTER)
		return is_indirect && rule.kind <= RULE_FROM_FP;
	if (rule.kind == RULE_FROM_SP)
		return is_indirect && has_caller_below(walk, rule, sp, fp);
	if (rule.kind != RULE_FROM_FP && rule.kind != RULE_NO_CFI)
		return false;
	facts = code_facts_of_call(walk->cache, walk->context, walk->arch, address);
	if (facts->fp_distance != FP_DISTANCE_UNKNOWN)
		return fp - sp == (uint64_t)facts->fp_distance;
	return rule.kind == RULE_FROM_FP && (is_indirect || facts->callee_may_jump_on);
}

// Where the generated function starts that the word at `slot` could return to. 0 if there is none,
// or if it is managed, as then its callees keep frames too.
static uint64_t generated_caller_at(const struct walk *walk, uint64_t slot)
{
	uint64_t address;
	if (!stack_copy_read(&walk->copy, slot, walk->arch->word_size, &address))
		return 0;
	address = walk_strip_signature(walk, address);
	const struct mapping *mapping = site_cache_mapping(walk->cache, walk->context, address - 1);
	if (frame_kind_of(mapping->module) != FRAME_GENERATED)
		return 0;
	const struct code_facts *facts =
		code_facts_with_rule(walk->cache, walk->context, walk->arch, address, true);
	return facts->bytes_after && !facts->managed ? address - facts->bytes_before : 0;
}

// No code is at hand to tell a running call from an old one. It makes no false caller if it is in
// the function itself, or in the one that the frame returns to.
static bool may_hide_generated_caller(const struct walk *walk, const struct position *at,
				      const struct code_facts *own, uint64_t end)
{
	size_t size = walk->arch->word_size;
	for (uint64_t slot = at->sp; slot < end; slot += size) {
		uint64_t caller = generated_caller_at(walk, slot);
		if (caller && caller != at->pc - own->bytes_before &&
		    caller != generated_caller_at(walk, at->fp + size))
			return true;
	}
	return false;
}

bool frame_is_owned_by_caller(const struct walk *walk, const struct position *at,
			      const struct code_facts *own)
{
	// No file's code calls it directly, and the slots that it has not filled hold old calls.
	if (own->managed && !at->is_interrupted)
		return false;
	uint64_t end = MIN(at->fp, walk->copy.start + walk->copy.bytes.size);
	for (uint64_t slot = at->sp; slot < end; slot += walk->arch->word_size)
		if (is_running_call(walk, slot, at->fp))
			return true;
	return own->has_symbol && !own->managed && may_hide_generated_caller(walk, at, own, end);
}
