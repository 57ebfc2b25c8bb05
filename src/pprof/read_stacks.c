#include "pprof/read_stacks.h"

#include "profile/stack_limit.h"
#include "profile/waits/waiting_code.h"

static const struct module *module_at(const struct reader *reader, uint32_t location)
{
	return reader->part.profile->locations[location].module;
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
		entry_replace_frames(entry, 0, 1, entry->stack, 0);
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
			entry_replace_frames(entry, 0, level + 1, start, 1);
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
		entry_replace_frames(entry, 0, later, start, 2);
}
