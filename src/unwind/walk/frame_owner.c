#include "unwind/walk/frame_owner.h"

#include "unwind/sites/code_facts.h"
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

bool frame_is_owned_by_caller(const struct walk *walk, const struct position *at)
{
	uint64_t end = MIN(at->fp, walk->copy.start + walk->copy.bytes.size);
	for (uint64_t slot = at->sp; slot < end; slot += walk->arch->word_size)
		if (is_running_call(walk, slot, at->fp))
			return true;
	return false;
}
