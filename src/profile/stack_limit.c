#include "profile/stack_limit.h"

#include "base/code/thread_state.h"

void entry_replace_frames(struct profile_entry *entry, uint32_t first, uint32_t end,
			  const uint32_t *locations, uint32_t count)
{
	uint32_t outer = MIN(entry->labels.depth - end, UINT16_MAX - first - count);
	memmove(&entry->stack[first + count], &entry->stack[end], outer * sizeof(*entry->stack));
	memcpy(&entry->stack[first], locations, count * sizeof(*entry->stack));
	entry->labels.depth = (uint16_t)(first + count + outer);
}

struct cut {
	const struct profile *profile;
	struct profile_entry *entry;
	uint32_t limit, gap;
};

static const struct module *module_at(const struct cut *cut, uint32_t level)
{
	return cut->profile->locations[cut->entry->stack[level]].module;
}

static uint32_t end_of_recorded(const struct cut *cut, uint32_t first, uint32_t end)
{
	if (stack_end_is_recorded(cut->entry->labels.end))
		return end;
	while (first < end &&
	       (module_at(cut, first)->in_kernel || module_is_gap(module_at(cut, first))))
		first++;
	return first;
}

// What was unwound has a limit of its own, after the kernel's recorded frames. Returns whether the
// outermost frame is lost.
static bool cut_frames(const struct cut *cut, uint32_t first, uint32_t end)
{
	if (end - first <= cut->limit)
		return false;
	uint32_t recorded = end_of_recorded(cut, first, end), unwound = end - recorded;
	uint32_t kept = MIN(unwound, cut->limit);
	entry_replace_frames(cut->entry, recorded + kept, end, &cut->gap, 0);
	if (recorded - first > cut->limit)
		entry_replace_frames(cut->entry, first + cut->limit, recorded, &cut->gap,
				     kept != 0);
	return !unwound || unwound > cut->limit;
}

static uint32_t next_marker(const struct cut *cut, uint32_t level)
{
	while (level < cut->entry->labels.depth && !module_is_marker(module_at(cut, level)))
		level++;
	return level;
}

void entry_limit_depth(const struct profile *profile, struct profile_entry *entry, uint32_t limit,
		       uint32_t gap)
{
	if (entry->labels.depth <= limit)
		return;
	const struct cut cut = { profile, entry, limit, gap };
	uint32_t first = next_marker(&cut, 0);
	if (first < entry->labels.depth)
		cut_frames(&cut, 0, first); // The waker's.
	first = 0;
	for (uint32_t marker; (marker = next_marker(&cut, first)) < entry->labels.depth;)
		first = marker + 1;
	if (cut_frames(&cut, first, entry->labels.depth))
		entry->labels.end = STACK_AT_LIMIT;
}
