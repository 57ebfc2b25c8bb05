#include "pprof/read_stacks.h"

#include "profile/waits/waiting_code.h"

static const struct module *module_at(const struct reader *reader, uint32_t location)
{
	return reader->part.profile->locations[location].module;
}

// Puts `count` locations in the place of the frames from `first` up to `end`.
static void replace_frames(struct profile_entry *entry, uint32_t first, uint32_t end,
			   const uint32_t *locations, uint32_t count)
{
	uint32_t outer = MIN(entry->labels.depth - end, UINT16_MAX - first - count);
	memmove(&entry->stack[first + count], &entry->stack[end], outer * sizeof(*entry->stack));
	memcpy(&entry->stack[first], locations, count * sizeof(*entry->stack));
	entry->labels.depth = (uint16_t)(first + count + outer);
}

// Code without names is not told apart.
static bool are_in_one_function(const struct profile *profile, uint32_t left, uint32_t right)
{
	const struct profile_function *a =
		&profile->functions[profile_real_function(profile, left)];
	const struct profile_function *b =
		&profile->functions[profile_real_function(profile, right)];
	return a->module == b->module && (a->name || b->name ? a->offset == b->offset : true);
}

void stack_drop_repeated_leaf(const struct reader *reader, struct profile_entry *entry)
{
	if (entry->labels.depth > 1 && entry->stack[0] == entry->labels.leaf &&
	    entry_is_wait(reader->part.profile, entry))
		replace_frames(entry, 0, 1, entry->stack, 0);
}

// As unwind/chains/sampled_leaf.c does, but without the code to prove a call.
void stack_start_at_leaf(const struct reader *reader, struct profile_entry *entry)
{
	const struct profile_labels *labels = &entry->labels;
	if (!labels->depth || entry->stack[0] == labels->leaf ||
	    entry_is_wait(reader->part.profile, entry))
		return;
	const uint32_t start[MOST_FRAMES_BEFORE_STACK] = { labels->leaf, reader->gap };
	for (uint32_t level = 0; level < labels->depth; level++) {
		if (are_in_one_function(reader->part.profile, entry->stack[level], labels->leaf)) {
			replace_frames(entry, 0, level + 1, start, 1);
			return;
		}
	}
	bool in_kernel = module_at(reader, labels->leaf)->in_kernel;
	uint32_t later = 0;
	while (!in_kernel && later + 1 < labels->depth &&
	       module_at(reader, entry->stack[later])->in_kernel)
		later++;
	later += !in_kernel || module_at(reader, entry->stack[0])->in_kernel;
	if (module_at(reader, labels->leaf)->kind != MODULE_UNKNOWN)
		replace_frames(entry, 0, later, start, 2);
}

static uint32_t recorded_depth(const struct reader *reader, const struct profile_entry *entry,
			       uint32_t first)
{
	if (stack_end_is_recorded(entry->labels.end))
		return entry->labels.depth;
	uint32_t depth = first;
	while (depth < entry->labels.depth &&
	       (module_at(reader, entry->stack[depth])->in_kernel ||
		module_is_gap(module_at(reader, entry->stack[depth]))))
		depth++;
	return depth;
}

// As the unwinder does: what it unwound has a limit of its own, after the kernel's recorded frames.
void stack_limit_depth(const struct reader *reader, struct profile_entry *entry)
{
	struct profile_labels *labels = &entry->labels;
	uint32_t limit = reader->reading->max_stack;
	if (labels->depth <= limit)
		return;
	uint32_t markers = module_is_marker(module_at(reader, entry->stack[0])); // It is no frame.
	if (labels->depth - markers <= limit)
		return;
	uint32_t recorded = recorded_depth(reader, entry, markers),
		 unwound = labels->depth - recorded;
	if (!unwound || unwound > limit)
		labels->end = STACK_AT_LIMIT;
	unwound = MIN(unwound, limit);
	labels->depth = (uint16_t)(recorded + unwound);
	if (recorded - markers > limit)
		replace_frames(entry, markers + limit, recorded, &reader->gap, unwound ? 1 : 0);
}
