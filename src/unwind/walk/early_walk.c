#include "unwind/walk/early_walk.h"

#include "base/prefetch.h"

// The walks that take the same step next.
struct walk_list {
	struct early_walk *items[MOST_EARLY_WALKS];
	size_t count;
};

static inline void enlist(struct walk_list *list, struct early_walk *walk)
{
	list->items[list->count++] = walk;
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

static inline struct cached_call *call_slot(struct call_cache *calls, const struct early_walk *walk,
					    uint64_t address)
{
	return &calls->slots[hash_u64(address + walk->space_serial) % CALL_SLOTS];
}

// Puts the walk among those that seek their sites, and asks for the slot of its own.
static void seek_site(struct early_walk *walk, uint64_t address, struct site_cache *sites,
		      struct walk_list *seeking)
{
	const struct mapping *mapping = site_cache_mapping(sites, &walk->context, address);
	if (mapping->module == walk->context.unknown)
		return;
	walk->sought = address;
	site_cache_prefetch(sites, mapping->module, address - mapping->bias);
	enlist(seeking, walk);
}

static inline bool step_from_caller(struct early_walk *walk, struct site_cache *sites,
				    struct call_cache *calls, uint32_t max_stack,
				    struct walk_list *seeking)
{
	uint64_t pc = *walk->pc, address = (pc & walk->address_mask) - 1;
	if (!pc || walk->depth == max_stack)
		return end_walk(walk, pc ? STACK_AT_LIMIT : STACK_COMPLETE);
	if (walk->depth == MOST_EARLY_FRAMES)
		return false;
	const struct cached_call *call = call_slot(calls, walk, address);
	if (G_LIKELY(call->address == address && call->space_serial == walk->space_serial))
		return step(walk, call);
	seek_site(walk, address, sites, seeking);
	return false;
}

// It gives up unless the site is outermost or has its return address on the stack.
static bool step_from_site(struct early_walk *walk, const struct cached_site *site,
			   struct call_cache *calls)
{
	if (site->rule.kind <= RULE_FROM_FP ? !site->rule.ra_offset
					    : walk_end_at(site) != STACK_COMPLETE)
		return false;
	struct cached_call call = { walk->sought, walk->space_serial, site->site, site->id,
				    site->rule };
	if (walk->depth)
		*call_slot(calls, walk, walk->sought) = call;
	return step(walk, &call);
}

// Those that go on join `running`. New sites come last, so that they too wait for memory together.
static void step_from_sought_sites(struct walk_list *seeking, struct site_cache *sites,
				   struct call_cache *calls, bool may_add_sites,
				   struct walk_list *running)
{
	struct walk_list at_new_sites;
	at_new_sites.count = 0;
	for (size_t i = 0; i < seeking->count; i++) {
		struct early_walk *walk = seeking->items[i];
		const struct mapping *mapping = &walk->context.mapping;
		uint64_t offset = walk->sought - mapping->bias;
		const struct cached_site *site =
			site_cache_slot(sites, mapping->module, offset, false);
		if (site->rule.kind && step_from_site(walk, site, calls))
			enlist(running, walk);
		else if (!site->rule.kind && may_add_sites &&
			 symcache_expect_site(sites->shared, mapping->module, offset))
			enlist(&at_new_sites, walk);
	}
	for (size_t i = 0; i < at_new_sites.count; i++) {
		struct early_walk *walk = at_new_sites.items[i];
		struct cached_site *site =
			site_cache_find(sites, &walk->context, walk->sought, false);
		site_cache_rule(sites, site);
		if (step_from_site(walk, site, calls))
			enlist(running, walk);
	}
	seeking->count = 0;
}

void early_walks_run(struct early_walk *walks, size_t count, struct site_cache *sites,
		     struct call_cache *calls, struct early_limits limits)
{
	struct walk_list running = { 0 }, seeking = { 0 };
	for (struct early_walk *walk = walks; walk < walks + count; walk++) {
		walk->has_ended = false;
		walk->depth = 0;
		walk->space_serial = address_space_serial(walk->context.space);
		if (walk->space_serial && walk->copy.bytes.size >= sizeof(uint64_t))
			seek_site(walk, *walk->pc, sites, &seeking);
	}
	while (running.count || seeking.count) {
		if (seeking.count)
			step_from_sought_sites(&seeking, sites, calls, limits.may_add_sites,
					       &running);
		size_t turns = running.count;
		running.count = 0;
		for (size_t i = 0; i < turns; i++)
			if (step_from_caller(running.items[i], sites, calls, limits.max_stack,
					     &seeking))
				enlist(&running, running.items[i]);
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
