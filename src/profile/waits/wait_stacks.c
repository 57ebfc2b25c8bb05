// Stacks by the names of their functions, so that equal code meets whatever its addresses.
#include <stdlib.h>

#include "base/pages.h"
#include "base/search.h"
#include "base/text.h"
#include "profile/waits/wait_builder.h"
#include "profile/waits/waiting_code.h"

#define ENTRIES_PER_TASK 1024

// Entries are pairs of far fewer stacks. A worker numbers those, so that it has each spelled once.
struct stack_set {
	_Alignas(CACHE_LINE) struct intern_table locations;
	struct arena arena;
	struct wait_stack *spelled; // By number.
};

struct stack_numbers {
	uint32_t set, own, wakers;
};

struct speller {
	const struct profile *profile;
	struct stack_set *sets;	       // By worker.
	struct stack_numbers *numbers; // By entry.
};

static const struct wait_frame *frame_of(struct wait_builder *builder, uint32_t index)
{
	if (builder->frame_of_function[index])
		return builder->frame_of_function[index];
	const struct profile_function *function = &builder->profile->functions[index];
	g_autofree char *name = text_printable(function->name ?: function->module->short_name);
	const struct wait_frame frame = {
		intern_copy(&builder->names, name),
		function->module->in_kernel	   ? IN_KERNEL
		: function_is_of_runtime(function) ? IN_RUNTIME
						   : IN_PROGRAM,
		function_has_symbol(function),
	};
	uint32_t number = intern(&builder->frames, &frame, sizeof(frame));
	return builder->frame_of_function[index] = interned(&builder->frames, number);
}

static struct wait_stack spell(struct wait_builder *builder, const uint32_t *locations,
			       size_t count)
{
	builder->draft.count = 0;
	for (size_t level = 0; level < count; level++) {
		const struct profile_location *at = &builder->profile->locations[locations[level]];
		for (uint32_t i = 0; i < at->frame_count && !module_is_marker(at->module); i++)
			*VECTOR_PUSH(&builder->draft) = frame_of(builder, at->frames[i].function);
	}
	if (!builder->draft.count)
		return (struct wait_stack){ 0 };
	uint32_t number = intern(&builder->stacks, builder->draft.items,
				 builder->draft.count * sizeof(void *));
	return (struct wait_stack){ interned(&builder->stacks, number), builder->draft.count };
}

static size_t depth_of_waker(const struct profile *profile, const struct profile_entry *entry)
{
	for (size_t level = 0; level < entry->labels.depth; level++)
		if (module_tells_waker(profile->locations[entry->stack[level]].module))
			return level;
	return 0;
}

static uint32_t number_stack(struct stack_set *set, const uint32_t *locations, size_t count)
{
	return intern(&set->locations, locations, count * sizeof(*locations));
}

static void number_stacks(void *context, size_t task, unsigned worker)
{
	const struct speller *speller = context;
	const struct profile *profile = speller->profile;
	struct stack_set *set = &speller->sets[worker];
	FOR_EACH_IN_TASK (i, task, ENTRIES_PER_TASK, profile->entry_count) {
		const struct profile_entry *entry = profile->entries[i];
		enum thread_state state = thread_state_at_first(profile_state(profile, entry));
		bool is_blocked = thread_state_is_blocked(state);
		size_t marker = is_blocked ? depth_of_waker(profile, entry) : 0;
		uint32_t own =
			is_blocked ? number_stack(set, entry->stack + marker,
						  entry->labels.depth - marker)
				   : number_stack(set, &entry->labels.leaf, state == STATE_RUNNING);
		speller->numbers[i] =
			(struct stack_numbers){ worker, own,
						number_stack(set, entry->stack, marker) };
	}
}

static void spell_set(struct wait_builder *builder, struct stack_set *set)
{
	set->spelled = ARENA_NEW(&set->arena, struct wait_stack, set->locations.all.count);
	for (uint32_t i = 0; i < set->locations.all.count; i++)
		set->spelled[i] = spell(builder, interned(&set->locations, i),
					set->locations.all.items[i].size / sizeof(uint32_t));
}

void wait_stacks_spell(struct pool *pool, struct wait_builder *builder)
{
	size_t count = builder->profile->entry_count;
	g_autofree struct stack_set *sets = pages_alloc_zeroed(pool_size(pool) * sizeof(*sets));
	g_autofree struct stack_numbers *numbers = g_new(struct stack_numbers, count);
	struct stack_set *end = sets + pool_size(pool);
	for (struct stack_set *set = sets; set < end; set++)
		intern_table_init(&set->locations, &set->arena);
	pool_for(pool, pool_task_count(count, ENTRIES_PER_TASK), number_stacks,
		 &(struct speller){ builder->profile, sets, numbers });
	for (struct stack_set *set = sets; set < end; set++)
		spell_set(builder, set);
	for (size_t i = 0; i < count; i++) {
		builder->facts[i].stack = sets[numbers[i].set].spelled[numbers[i].own];
		builder->facts[i].waker_stack = sets[numbers[i].set].spelled[numbers[i].wakers];
	}
	for (struct stack_set *set = sets; set < end; set++) {
		intern_table_deinit(&set->locations);
		arena_deinit(&set->arena);
	}
}

int wait_stack_compare(struct wait_stack a, struct wait_stack b)
{
	int order = 0;
	for (size_t i = 0; !order && a.frames != b.frames && i < MIN(a.depth, b.depth); i++)
		order = strcmp(a.frames[i]->name, b.frames[i]->name) ?:
			COMPARE(a.frames[i]->owner, b.frames[i]->owner) ?:
			COMPARE(a.frames[i]->has_symbol, b.frames[i]->has_symbol);
	return order ?: COMPARE(a.depth, b.depth);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct weighed_name *)a)->name,
		      ((const struct weighed_name *)b)->name);
}

static int compare_weights(const void *a, const void *b)
{
	return COMPARE(((const struct weighed_name *)b)->weight,
		       ((const struct weighed_name *)a)->weight)
		       ?: compare_names(a, b);
}

void name_list_settle(name_list *list)
{
	if (!list->count)
		return;
	qsort(list->items, list->count, sizeof(*list->items), compare_names);
	size_t count = 1;
	for (size_t i = 1; i < list->count; i++) {
		if (compare_names(&list->items[count - 1], &list->items[i]) == 0)
			list->items[count - 1].weight += list->items[i].weight;
		else
			list->items[count++] = list->items[i];
	}
	list->count = count;
	qsort(list->items, count, sizeof(*list->items), compare_weights);
}

int name_list_compare(const name_list *a, const name_list *b)
{
	return g_strcmp0(a->count ? a->items[0].name : NULL, b->count ? b->items[0].name : NULL);
}
