// Stacks by the names of their functions, so that equal code meets whatever its addresses.
#include <stdlib.h>

#include "base/search.h"
#include "base/text.h"
#include "profile/waits/wait_builder.h"
#include "profile/waits/waiting_code.h"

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

void wait_stacks_spell(struct wait_builder *builder, const struct profile_entry *entry,
		       struct entry_facts *facts)
{
	if (facts->state == STATE_RUNNING)
		facts->stack = spell(builder, &entry->labels.leaf, 1);
	if (!thread_state_is_blocked(facts->state))
		return;
	size_t depth = entry->labels.depth, marker = 0;
	while (marker < depth &&
	       !module_tells_waker(builder->profile->locations[entry->stack[marker]].module))
		marker++;
	marker = marker < depth ? marker : 0;
	facts->waker_stack = spell(builder, entry->stack, marker);
	facts->stack = spell(builder, entry->stack + marker, depth - marker);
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
