#include "unwind/chains/leaf_caller.h"

#include "unwind/sites/code_facts.h"
#include "unwind/walk/no_cfi.h"

static bool returns_through_link(const struct walk *walk, uint64_t pc)
{
	struct cached_site *site = site_cache_find(walk->cache, walk->context, pc, false);
	struct unwind_rule rule = site_cache_rule(walk->cache, site);
	if (rule.kind == RULE_NO_CFI && site->module->kind != MODULE_UNKNOWN)
		rule = code_facts_with_rule(walk->cache, walk->context, walk->arch, pc, false)
			       ->rule;
	return rule.kind == RULE_FROM_SP && !rule.ra_offset;
}

void leaf_caller_insert(const struct walk *walk, struct frames *frames)
{
	uint32_t leaf = 0, depth = frames->depth;
	while (leaf < depth && frames->sites[leaf]->module->in_kernel)
		leaf++;
	uint64_t link;
	if (leaf == depth || leaf + 1 == walk->limit ||
	    !walk_sampled_register(walk, walk->arch->register_bits[walk->arch->link], &link) ||
	    !returns_through_link(walk, frames->addresses[leaf]))
		return;
	link = walk_strip_signature(walk, link);
	// Some compilers describe a frame only once it is complete.
	if (!link || (leaf + 1 < depth && frames->addresses[leaf + 1] == link))
		return;

	depth = MIN(depth + 1, walk->limit);
	for (uint32_t to = depth - 1; to > leaf + 1; to--) {
		frames->addresses[to] = frames->addresses[to - 1];
		frames->sites[to] = frames->sites[to - 1];
		frames->site_ids[to] = frames->site_ids[to - 1];
		frames->is_interrupted[to] = false;
	}
	frames->depth = leaf + 1;
	frames_push(frames, link, site_cache_find(walk->cache, walk->context, link, true), false);
	frames->depth = depth;
}
