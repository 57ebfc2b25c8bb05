#include "profile/sum/usage.h"

#include "profile/waits/waiting_code.h"

#define ENTRIES_PER_TASK 8192

struct search {
	const struct profile *profile;
	unsigned needs;
	struct profile_usage usage;
};

static void mark(atomic_bool *is_used)
{
	// Reads first, so that the line stays shared.
	if (!atomic_load_explicit(is_used, memory_order_relaxed))
		atomic_store_explicit(is_used, true, memory_order_relaxed);
}

static void mark_entries(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct search *search = context;
	const struct profile *profile = search->profile;
	struct profile_usage usage = search->usage;
	bool has_stacks = search->needs & NEEDS_STACKS;
	FOR_EACH_IN_TASK (i, task, ENTRIES_PER_TASK, profile->entry_count) {
		const struct profile_entry *entry = profile->entries[i];
		const struct profile_labels *labels = &entry->labels;
		prefetch_entries(profile, i, has_stacks);
		mark(&usage.texts[labels->comm]);
		mark(&usage.label_sets[labels->set]);
		mark(&usage.locations[labels->leaf]);
		for (size_t level = has_stacks ? labels->depth
					       : entry_is_unmeasured(profile, entry);
		     level--;)
			mark(&usage.locations[entry->stack[level]]);
	}
}

static void mark_code_in_labels(const struct profile *profile, struct profile_usage usage)
{
	for (unsigned column = 0; column < profile->columns.count; column++) {
		if (profile->columns.rows[column]->type != LABEL_IS_CODE)
			continue;
		for (uint32_t set = 0; set < profile->label_set_count; set++)
			if (usage.label_sets[set])
				mark(&usage.locations[profile_label_set(profile, set)[column]
							      .number]);
	}
}

struct profile_usage profile_usage_find(struct pool *pool, const struct profile *profile,
					unsigned needs)
{
	struct search search = {
		.profile = profile,
		.needs = needs,
		.usage = { .locations = g_new0(atomic_bool, profile->location_count),
			   .texts = g_new0(atomic_bool, profile->text_count),
			   .label_sets = g_new0(atomic_bool, profile->label_set_count) },
	};
	pool_for(pool, pool_task_count(profile->entry_count, ENTRIES_PER_TASK), mark_entries,
		 &search);
	mark_code_in_labels(profile, search.usage);
	return search.usage;
}

void profile_usage_deinit(struct profile_usage *usage)
{
	g_free(usage->locations);
	g_free(usage->texts);
	g_free(usage->label_sets);
}
