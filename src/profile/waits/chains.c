// At any instant, a sleeping thread waits for the one that will wake it. That one may itself be
// asleep then, and so on: a *path*. A wait's chains are its paths at many instants, summed up.
#include <stdlib.h>

#include "base/search.h"
#include "profile/waits/instants.h"

#define MOST_PATHS_PER_WAIT 2000
#define LEAST_PATHS_PER_WAIT 50 // Fewer would give shares that mean little.
// A wait is not idle if others are held up by it for this much of its length.
#define LEAST_SHARE_THAT_HOLDS_UP 0.1

struct probe {
	uint32_t entry, instant;
};

typedef VECTOR(struct probe) probe_list;

struct path {
	const struct wait_builder *builder;
	const uint32_t *entries; // One for each link.
	size_t first, length;	 // Until `entries` is set: where they are among all.
	const char *end;
};

// Of one wait. A task writes only that of its index, and that wait's chains.
struct tracing {
	probe_list probes;
	VECTOR(uint32_t) entries;
	VECTOR(struct path) paths;
};

struct tracer {
	const struct wait_builder *builder;
	struct instants instants;
	struct tracing *tracings;     // By wait.
	probe_list *probes_of_thread; // Only while they are chosen.
};

static void probe_thread(void *context, size_t thread, unsigned worker G_GNUC_UNUSED)
{
	const struct tracer *tracer = context;
	const struct waits *waits = tracer->builder->waits;
	const struct instants *instants = &tracer->instants;
	uint64_t seed = (uint64_t)waits->threads.items[thread].tid << 32;
	probe_list probes = { 0 };
	for (uint32_t instant = 0; instant < instants->count; instant++) {
		uint32_t entry = instants_entry(instants, (uint32_t)thread, instant);
		if (entry == NO_INDEX ||
		    !thread_state_is_blocked(tracer->builder->facts[entry].state))
			continue;
		uint32_t wait = tracer->builder->facts[entry].wait;
		uint64_t all = waits->all.items[wait].total.length / instants->cell + 1;
		if (all * hash_u64(seed + instant) >> 32 < MOST_PATHS_PER_WAIT)
			*VECTOR_PUSH(&probes) = (struct probe){ entry, instant };
	}
	tracer->probes_of_thread[thread] = probes;
}

static void choose_probes(struct pool *pool, struct tracer *tracer)
{
	size_t count = tracer->builder->waits->threads.count;
	g_autofree probe_list *lists = tracer->probes_of_thread = g_new(probe_list, count);
	pool_for(pool, count, probe_thread, tracer);
	for (size_t thread = 0; thread < count; thread++) {
		for (size_t i = 0; i < lists[thread].count; i++) {
			struct probe probe = lists[thread].items[i];
			uint32_t wait = tracer->builder->facts[probe.entry].wait;
			*VECTOR_PUSH(&tracer->tracings[wait].probes) = probe;
		}
		g_free(lists[thread].items);
	}
}

// One call may sleep at several places in the kernel, as fsync does.
static struct wait_stack without_kernel(struct wait_stack stack)
{
	for (size_t level = 0; level < stack.depth; level++)
		if (stack.frames[level]->owner != IN_KERNEL)
			return (struct wait_stack){ stack.frames + level, stack.depth - level };
	return stack;
}

// Equal ones do the same in the same code, in whichever thread.
static int compare_links(const struct wait_builder *builder, uint32_t left, uint32_t right)
{
	const struct entry_facts *a = &builder->facts[left], *b = &builder->facts[right];
	return COMPARE(a->state, b->state) ?: wait_stack_compare(a->stack, b->stack);
}

// A queue of threads at one lock makes one link. Each waker is woken before it wakes, so only a
// damaged recording has a cycle.
static void trace(const struct tracer *tracer, struct tracing *tracing, struct probe probe)
{
	const struct wait_builder *builder = tracer->builder;
	struct path path = { builder, .first = tracing->entries.count };
	uint32_t entry = probe.entry;
	for (size_t step = 0; step < builder->waits->threads.count; step++) {
		const struct entry_facts *facts = &builder->facts[entry];
		path.end = facts->waker;
		if (facts->waker_thread == NO_INDEX)
			break;
		uint32_t next =
			instants_entry(&tracer->instants, facts->waker_thread, probe.instant);
		if (next == NO_INDEX)
			break;
		if (compare_links(builder, entry, next))
			*VECTOR_PUSH(&tracing->entries) = next;
		entry = next;
	}
	path.length = tracing->entries.count - path.first;
	if (path.length)
		*VECTOR_PUSH(&tracing->paths) = path;
}

static int compare_ends(const struct path *a, const struct path *b)
{
	const struct entry_facts *a_last = &a->builder->facts[a->entries[a->length - 1]];
	const struct entry_facts *b_last = &b->builder->facts[b->entries[b->length - 1]];
	return COMPARE(a_last->state, b_last->state) ?:
	       wait_stack_compare(without_kernel(a_last->stack), without_kernel(b_last->stack)) ?:
	       g_strcmp0(a->end, b->end);
}

static int compare_paths(const void *left, const void *right)
{
	const struct path *a = left, *b = right;
	int order = compare_ends(a, b) ?: COMPARE(a->length, b->length);
	for (size_t i = 0; !order && i < a->length; i++)
		order = compare_links(a->builder, a->entries[i], b->entries[i]);
	return order;
}

// Of equal paths.
static struct chain_link make_link(const struct path *paths, size_t count, size_t link)
{
	const struct profile *profile = paths->builder->profile;
	const struct entry_facts *facts = &paths->builder->facts[paths->entries[link]];
	struct chain_link made = { .state = facts->state, .stack = facts->stack };
	for (size_t i = 0; i < count; i++) {
		made.state =
			MAX(made.state, paths->builder->facts[paths[i].entries[link]].whole_state);
		const struct profile_entry *entry = profile->entries[paths[i].entries[link]];
		*VECTOR_PUSH(&made.threads) =
			(struct weighed_name){ profile->texts[entry->labels.comm] ?: "", 1 };
	}
	name_list_settle(&made.threads);
	return made;
}

// Of sorted paths with one end.
static struct wait_chain make_chain(const struct path *paths, size_t count)
{
	const struct path *commonest = paths;
	size_t most = 0;
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && compare_paths(&paths[first], &paths[end]) == 0)
			end++;
		commonest = end - first > most ? &paths[first] : commonest;
		most = MAX(most, end - first);
	}
	struct wait_chain chain = { g_new(struct chain_link, commonest->length), commonest->length,
				    commonest->end, (uint32_t)count };
	for (size_t link = 0; link < chain.link_count; link++)
		chain.links[link] = make_link(commonest, most, link);
	return chain;
}

static int compare_chains(const void *left, const void *right)
{
	const struct wait_chain *a = left, *b = right;
	const struct chain_link *a_last = &a->links[a->link_count - 1];
	const struct chain_link *b_last = &b->links[b->link_count - 1];
	return COMPARE(b->instants, a->instants) ?: COMPARE(a_last->state, b_last->state) ?:
	       wait_stack_compare(a_last->stack, b_last->stack) ?: g_strcmp0(a->end, b->end);
}

static void trace_wait(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct tracer *tracer = context;
	struct tracing *tracing = &tracer->tracings[index];
	struct wait *wait = &tracer->builder->waits->all.items[index];
	if (tracing->probes.count < LEAST_PATHS_PER_WAIT)
		return;
	wait->instants = (uint32_t)tracing->probes.count;
	for (size_t i = 0; i < tracing->probes.count; i++)
		trace(tracer, tracing, tracing->probes.items[i]);
	struct path *paths = tracing->paths.items;
	size_t count = tracing->paths.count;
	if (!count)
		return;
	for (size_t i = 0; i < count; i++)
		paths[i].entries = tracing->entries.items + paths[i].first;
	qsort(paths, count, sizeof(*paths), compare_paths);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && compare_ends(&paths[first], &paths[end]) == 0)
			end++;
		*VECTOR_PUSH(&wait->chains) = make_chain(&paths[first], end - first);
	}
	qsort(wait->chains.items, wait->chains.count, sizeof(*wait->chains.items), compare_chains);
}

// A lock's holder may sleep just where an idle thread does.
static void take_back_idleness(const struct tracer *tracer)
{
	struct wait *waits = tracer->builder->waits->all.items;
	size_t count = tracer->builder->waits->all.count;
	uint64_t *held_up = g_new0(uint64_t, count);
	for (size_t i = 0; i < count; i++) {
		const struct tracing *tracing = &tracer->tracings[i];
		for (size_t at = 0; !waits[i].idleness && at < tracing->entries.count; at++) {
			uint32_t wait = tracer->builder->facts[tracing->entries.items[at]].wait;
			if (wait != NO_INDEX)
				held_up[wait] += waits[i].total.length / waits[i].instants;
		}
	}
	for (size_t i = 0; i < count; i++)
		if ((double)held_up[i] >= LEAST_SHARE_THAT_HOLDS_UP * (double)waits[i].total.length)
			waits[i].idleness = NOT_IDLE;
	g_free(held_up);
}

// Whether the thread is gone soon after that sleep, by the measure of the sleep itself.
static bool ends_with(const struct instants *instants, uint32_t thread, struct moment sleep)
{
	uint64_t soon = sleep.time + sleep.period + sleep.period / 2;
	size_t instant = MIN((soon - instants->start) / instants->cell + 1, instants->count - 1);
	uint64_t left = instants->start + instants->count * instants->cell - sleep.time;
	return sleep.period >= instants->cell &&
	       (instants_entry(instants, thread, instant) == NO_INDEX ||
		sleep.period > left / 3 * 2);
}

// A deadlock mostly ends with Ctrl-C or a timeout, and then its threads are woken to die.
static void list_killed(const struct tracer *tracer)
{
	const struct wait_builder *builder = tracer->builder;
	for (uint32_t i = 0; i < builder->waits->threads.count; i++) {
		struct moment last = tracer->instants.last_sleeps[i];
		if (last.number == NO_INDEX)
			continue;
		struct entry_facts *facts = &builder->facts[last.number];
		const struct profile_entry *entry = builder->profile->entries[last.number];
		struct wait *wait = &builder->waits->all.items[facts->wait];
		bool may_be_killed = g_strcmp0(facts->waker, WAKER_UNKNOWN) == 0 ||
				     stack_sends_signal(facts->waker_stack);
		if (!may_be_killed || entry->samples > 1 ||
		    !ends_with(&tracer->instants, i, last) || !wait_is_for_lock(wait))
			continue;
		*VECTOR_PUSH(&wait->killed) =
			(struct waiter){ &builder->waits->threads.items[i],
					 builder->profile->texts[entry->labels.comm] ?: "",
					 .length = last.period };
		facts->waker_thread = NO_INDEX; // The killer is not whom it waited for.
	}
}

void chains_follow(struct pool *pool, struct wait_builder *builder)
{
	size_t count = builder->waits->all.count;
	g_autofree struct tracing *tracings = g_new0(struct tracing, count);
	struct tracer tracer = { builder, instants_create(pool, builder), .tracings = tracings };
	list_killed(&tracer);
	choose_probes(pool, &tracer);
	pool_for(pool, count, trace_wait, &tracer);
	take_back_idleness(&tracer);
	for (size_t i = 0; i < count; i++) {
		g_free(tracings[i].probes.items);
		g_free(tracings[i].entries.items);
		g_free(tracings[i].paths.items);
	}
	instants_deinit(&tracer.instants);
}
