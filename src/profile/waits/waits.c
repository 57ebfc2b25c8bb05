#include <stdlib.h>

#include "base/search.h"
#include "profile/waits/wait_builder.h"
#include "profile/waits/waiting_code.h"

#define SORT(vector, compare)                                                                      \
	do {                                                                                       \
		if ((vector)->count)                                                               \
			qsort((vector)->items, (vector)->count, sizeof(*(vector)->items),          \
			      compare);                                                            \
	} while (0)

// Numbers what three words tell apart.
static uint32_t number_of(struct intern_table *table, uint64_t number, const void *a, const void *b)
{
	const uint64_t key[] = { number, (uintptr_t)a, (uintptr_t)b };
	return intern(table, key, sizeof(key));
}

static const char *name_of(struct wait_builder *builder, const struct profile_entry *entry)
{
	return intern_copy(&builder->names, builder->profile->texts[entry->labels.comm] ?: "");
}

static const char *file_of(struct wait_builder *builder, const struct profile_entry *entry)
{
	return intern_copy(&builder->names, profile_file(builder->profile, entry->labels.set));
}

static void list_threads(struct wait_builder *builder)
{
	const struct profile *profile = builder->profile;
	struct waits *waits = builder->waits;
	struct intern_table numbers;
	intern_table_init(&numbers, &waits->arena);
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct profile_entry *entry = profile->entries[i];
		const char *file = file_of(builder, entry);
		uint32_t number = number_of(&numbers, (uint32_t)entry->labels.tid, file, NULL);
		struct wait_thread *thread = VECTOR_REACH(&waits->threads, number);
		uint64_t known = profile_state(profile, entry) == STATE_UNKNOWN ? 0 : entry->period;
		*thread = (struct wait_thread){ file, MAX(thread->pid, entry->labels.pid),
						entry->labels.tid, thread->known + known };
		builder->facts[i].thread = number;
	}
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct profile_entry *entry = profile->entries[i];
		uint64_t tid = profile_label(profile, &entry->labels, DIMENSION(WAKER_TID)).number;
		uint32_t number =
			tid ? number_of(&numbers, tid, file_of(builder, entry), NULL) : NO_INDEX;
		builder->facts[i].waker_thread = number < waits->threads.count ? number : NO_INDEX;
	}
	intern_table_deinit(&numbers);
}

static void add_to_total(struct wait_total *total, const struct profile_entry *entry)
{
	total->count += entry->samples;
	total->length += entry->period;
	total->longest = MAX(total->longest, entry->largest);
}

struct grouping {
	struct intern_table waits, endings;
	VECTOR(size_t) ending_in_wait; // By the number of an ending.
};

static void add_ending(struct grouping *grouping, struct wait *wait,
		       const struct profile_entry *entry, const struct entry_facts *facts)
{
	// Threads that do the same are one ending, whatever their names.
	bool goes_by_stack = facts->waker_stack.depth && facts->waker_thread != NO_INDEX;
	uint32_t number = number_of(&grouping->endings, facts->wait, facts->waker_stack.frames,
				    goes_by_stack ? NULL : facts->waker);
	if (number == grouping->ending_in_wait.count)
		*VECTOR_PUSH(&grouping->ending_in_wait) = wait->endings.count;
	size_t index = grouping->ending_in_wait.items[number];
	struct wait_ending *ending = VECTOR_REACH(&wait->endings, index);
	ending->stack = facts->waker_stack;
	add_to_total(&ending->total, entry);
	*VECTOR_PUSH(&ending->wakers) = (struct weighed_name){ facts->waker, entry->period };
}

static void add_to_wait(struct wait_builder *builder, struct grouping *grouping,
			const struct profile_entry *entry, struct entry_facts *facts)
{
	bool is_unmeasured = thread_state_is_unmeasured(facts->whole_state);
	const struct waiter waiter = { &builder->waits->threads.items[facts->thread],
				       name_of(builder, entry), entry->period, is_unmeasured };
	facts->wait = number_of(&grouping->waits, facts->state, facts->stack.frames,
				facts->stack.depth ? NULL : waiter.name);
	struct wait *wait = VECTOR_REACH(&builder->waits->all, facts->wait);
	wait->state = facts->state;
	wait->stack = facts->stack;
	add_to_total(&wait->total, entry);
	if (facts->whole_state != facts->state)
		*(is_unmeasured ? &wait->unmeasured : &wait->unsplit) += entry->period;
	*VECTOR_PUSH(&wait->waiters) = waiter;
	*VECTOR_PUSH(&wait->names) = (struct weighed_name){ waiter.name, waiter.length };
	if (facts->waker)
		add_ending(grouping, wait, entry, facts);
	if (g_strcmp0(facts->waker, WAKER_UNKNOWN) == 0)
		builder->waits->unknown_wakers += entry->samples;
	if (g_strcmp0(facts->waker, WAKER_NONE) == 0)
		*VECTOR_PUSH(&wait->blocked) = waiter;
}

static void group_entries(struct wait_builder *builder)
{
	const struct profile *profile = builder->profile;
	struct waits *waits = builder->waits;
	struct grouping grouping = { 0 };
	intern_table_init(&grouping.waits, &waits->arena);
	intern_table_init(&grouping.endings, &waits->arena);
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct profile_entry *entry = profile->entries[i];
		const struct profile_labels *labels = &entry->labels;
		struct entry_facts *facts = &builder->facts[i];
		enum thread_state state = profile_state(profile, entry);
		facts->state = thread_state_at_first(state);
		facts->whole_state = state;
		facts->waker = intern_copy(&builder->names,
					   profile_label(profile, labels, DIMENSION(WAKER)).text);
		facts->wait = NO_INDEX;
		waits->of_state[state] += entry->period;
		waits->observed += entry->period;
		if (facts->state != STATE_RUNNING && facts->state != STATE_UNKNOWN)
			add_to_wait(builder, &grouping, entry, facts);
	}
	intern_table_deinit(&grouping.waits);
	intern_table_deinit(&grouping.endings);
	g_free(grouping.ending_in_wait.items);
}

static int compare_threads(const void *left, const void *right)
{
	const struct waiter *a = left, *b = right;
	return COMPARE(a->thread->tid, b->thread->tid) ?:
	       g_strcmp0(a->thread->file, b->thread->file) ?: strcmp(a->name, b->name);
}

static int compare_waiters(const void *left, const void *right)
{
	const struct waiter *a = left, *b = right;
	return COMPARE(b->length, a->length) ?: compare_threads(a, b);
}

static void settle_waiters(waiter_list *list)
{
	SORT(list, compare_threads);
	size_t count = 0;
	for (size_t i = 0; i < list->count; i++) {
		if (count && list->items[count - 1].thread == list->items[i].thread) {
			list->items[count - 1].length += list->items[i].length;
			list->items[count - 1].is_unmeasured |= list->items[i].is_unmeasured;
		} else {
			list->items[count++] = list->items[i];
		}
	}
	list->count = count;
	SORT(list, compare_waiters);
}

static int compare_endings(const void *left, const void *right)
{
	const struct wait_ending *a = left, *b = right;
	return COMPARE(b->total.length, a->total.length) ?: wait_stack_compare(a->stack, b->stack) ?:
	       name_list_compare(&a->wakers, &b->wakers) ?: COMPARE(b->total.count, a->total.count);
}

static void settle_wait(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	struct waits *waits = context;
	struct wait *wait = &waits->all.items[index];
	settle_waiters(&wait->waiters);
	settle_waiters(&wait->blocked);
	name_list_settle(&wait->names);
	for (size_t i = 0; i < wait->endings.count; i++)
		name_list_settle(&wait->endings.items[i].wakers);
	SORT(&wait->endings, compare_endings);
	// A lone thread is all the work there is.
	wait->idleness = waits->threads.count > 1 ? idleness_of(wait) : NOT_IDLE;
	if (wait->unsplit == wait->total.length)
		wait->state = thread_state_unsplit(wait->state);
	else if (wait->unmeasured == wait->total.length)
		wait->state = thread_state_unmeasured(wait->state);
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;
	return COMPARE(a->idleness != NOT_IDLE, b->idleness != NOT_IDLE) ?:
	       COMPARE(b->total.length, a->total.length) ?: COMPARE(a->state, b->state) ?:
	       wait_stack_compare(a->stack, b->stack) ?: name_list_compare(&a->names, &b->names);
}

struct waits *waits_create(struct pool *pool, const struct profile *profile)
{
	struct waits *waits = g_new0(struct waits, 1);
	g_autofree struct entry_facts *facts = g_new0(struct entry_facts, profile->entry_count);
	g_autofree const struct wait_frame **frames =
		g_new0(const struct wait_frame *, profile->function_count);
	struct wait_builder builder = { profile, waits, facts, .frame_of_function = frames };
	struct intern_table *tables[] = { &builder.names, &builder.frames, &builder.stacks };
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		intern_table_init(tables[i], &waits->arena);
	list_threads(&builder);
	wait_stacks_spell(pool, &builder);
	group_entries(&builder);
	pool_for(pool, waits->all.count, settle_wait, waits);
	waits->has_times = profile->moments;
	chains_follow(pool, &builder);
	for (size_t i = 0; i < waits->all.count; i++) {
		settle_waiters(&waits->all.items[i].killed);
		waits->idle_count += waits->all.items[i].idleness != NOT_IDLE;
	}
	SORT(&waits->all, compare_waits);
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		intern_table_deinit(tables[i]);
	g_free(builder.draft.items);
	return waits;
}

static void wait_deinit(struct wait *wait)
{
	for (size_t i = 0; i < wait->endings.count; i++)
		g_free(wait->endings.items[i].wakers.items);
	for (size_t i = 0; i < wait->chains.count; i++) {
		for (size_t link = 0; link < wait->chains.items[i].link_count; link++)
			g_free(wait->chains.items[i].links[link].threads.items);
		g_free(wait->chains.items[i].links);
	}
	void *arrays[] = { wait->waiters.items, wait->names.items,   wait->endings.items,
			   wait->chains.items,	wait->blocked.items, wait->killed.items };
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_free(arrays[i]);
}

void waits_destroy(struct waits *waits)
{
	for (size_t i = 0; i < waits->all.count; i++)
		wait_deinit(&waits->all.items[i]);
	g_free(waits->all.items);
	g_free(waits->threads.items);
	arena_deinit(&waits->arena);
	g_free(waits);
}
