#include "unwind/walk/early_walk.h"

#include "base/prefetch.h"

// False unless the site is known, and is outermost or has its return address on the stack.
static bool find_plain_site(struct site_cache *sites, struct early_walk *walk, uint64_t address,
			    struct cached_call *ret)
{
	const struct mapping *mapping = site_cache_mapping(sites, &walk->context, address);
	if (mapping->module == walk->context.unknown)
		return false;
	const struct cached_site *site =
		site_cache_slot(sites, mapping->module, address - mapping->bias, false);
	if (!site->rule.kind ||
	    (site->rule.kind <= RULE_FROM_FP ? !site->rule.ra_offset
					     : walk_end_at(site) != STACK_COMPLETE))
		return false;
	*ret = (struct cached_call){ address, walk->space_serial, site->site, site->id,
				     site->rule };
	return true;
}

static bool end_walk(struct early_walk *walk, enum stack_end end)
{
	walk->has_ended = true;
	walk->end = end;
	return false;
}

// For a step that leaves the copy.
__attribute__((noinline)) static bool end_if_step_fails(struct early_walk *walk,
							const struct unwind_rule *rule)
{
	struct position at = { .sp = walk->sp, .fp = *walk->fp };
	walk->has_ended = !walk_step(&walk->copy, sizeof(uint64_t), *rule, &at, &walk->end);
	return false;
}

// Notes the frame, and asks for the words that lead to its caller. Like all steps here, it returns
// whether the walk goes on.
static inline bool step(struct early_walk *walk, const struct cached_call *call)
{
	const struct unwind_rule *rule = &call->rule;
	const struct stack_copy *copy = &walk->copy;
	walk->frames[walk->depth++] =
		(struct early_frame){ call->address, walk->sp, call->site, call->site_id };
	if (rule->kind == RULE_OUTERMOST)
		return end_walk(walk, STACK_COMPLETE);
	uint64_t cfa =
		(rule->kind == RULE_FROM_SP ? walk->sp : *walk->fp) + (int64_t)rule->cfa_offset;
	bool restores_fp = (rule->fp_offset != 0) & (cfa + rule->fp_offset >= copy->start);
	uint64_t pc_at = cfa + rule->ra_offset - copy->start;
	uint64_t fp_at = restores_fp ? cfa + rule->fp_offset - copy->start : pc_at;
	if (cfa <= walk->sp || MAX(pc_at, fp_at) > copy->bytes.size - sizeof(uint64_t))
		return end_if_step_fails(walk, rule);
	const void *saved_fp = copy->bytes.data + fp_at;
	walk->sp = cfa;
	walk->pc = (const void *)(copy->bytes.data + pc_at);
	walk->fp = restores_fp ? saved_fp : walk->fp;
	prefetch(walk->pc);
	prefetch(saved_fp);
	return true;
}

static inline bool step_from_caller(struct early_walk *walk, struct site_cache *sites,
				    struct call_cache *calls, uint32_t max_stack)
{
	uint64_t pc = *walk->pc, address = (pc & walk->address_mask) - 1;
	if (!pc || walk->depth == max_stack)
		return end_walk(walk, pc ? STACK_AT_LIMIT : STACK_COMPLETE);
	if (walk->depth == MOST_EARLY_FRAMES)
		return false;
	struct cached_call *call =
		&calls->slots[hash_u64(address + walk->space_serial) % CALL_SLOTS];
	bool is_cached = call->address == address && call->space_serial == walk->space_serial;
	return (G_LIKELY(is_cached) || find_plain_site(sites, walk, address, call)) &&
	       step(walk, call);
}

static bool step_from_leaf(struct early_walk *walk, struct site_cache *sites)
{
	walk->has_ended = false;
	walk->depth = 0;
	walk->space_serial = address_space_serial(walk->context.space);
	struct cached_call leaf;
	return walk->space_serial && walk->copy.bytes.size >= sizeof(uint64_t) &&
	       find_plain_site(sites, walk, *walk->pc, &leaf) && step(walk, &leaf);
}

void early_walks_run(struct early_walk *walks, size_t count, struct site_cache *sites,
		     struct call_cache *calls, uint32_t max_stack)
{
	for (struct early_walk *walk = walks; walk < walks + count; walk++) {
		const struct mapping *mapping =
			site_cache_mapping(sites, &walk->context, *walk->pc);
		site_cache_prefetch(sites, mapping->module, *walk->pc - mapping->bias);
	}
	struct early_walk *running[MOST_EARLY_WALKS];
	size_t running_count = 0;
	for (struct early_walk *walk = walks; walk < walks + count; walk++)
		if (step_from_leaf(walk, sites))
			running[running_count++] = walk;
	while (running_count) {
		size_t going_on = 0;
		for (size_t i = 0; i < running_count; i++)
			if (step_from_caller(running[i], sites, calls, max_stack))
				running[going_on++] = running[i];
		running_count = going_on;
	}
}

void early_walk_push_frames(const struct early_walk *walk, struct frames *frames)
{
	struct frames found = *frames; // A copy, which stays in registers.
	for (uint32_t i = 0, depth = walk->depth; i < depth; i++) {
		const struct early_frame *frame = &walk->frames[i];
		found.stack_pointers[found.depth] = frame->sp;
		frames_push(&found, frame->address,
			    &(struct cached_site){ .site = frame->site, .id = frame->site_id },
			    i == 0);
	}
	frames->depth = found.depth;
}
