#include "profile/profile.h"

#include "dimension/parallelism.h"

void profile_destroy(struct profile *profile)
{
	g_clear_pointer(&profile->moments, moment_log_destroy);
	arena_deinit(&profile->arena);
	g_free(profile);
}

struct dimension_list profile_columns_for(const struct dimension_list *dimensions)
{
	struct dimension_list columns = { 2, { DIMENSION(HOST), DIMENSION(FILE) } };
	FOR_EACH_DIMENSION (row, dimensions)
		if (row->take)
			dimension_list_add(&columns, row);
	return columns;
}

bool profile_has_tracepoints(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (profile->events[i].is_tracepoint)
			return true;
	return false;
}

bool profile_has_only_tracepoints(const struct profile *profile)
{
	for (uint32_t i = 0; i < profile->event_count; i++)
		if (!profile->events[i].is_tracepoint && !profile->events[i].is_dummy)
			return false;
	return true;
}

struct label_value profile_label(const struct profile *profile, const struct profile_labels *labels,
				 const struct dimension *dimension)
{
	if (dimension == DIMENSION(COMM))
		return (struct label_value){ .text = profile->texts[labels->comm] };
	if (dimension == DIMENSION(PID))
		return (struct label_value){ .number = (uint32_t)labels->pid };
	if (dimension == DIMENSION(TID))
		return (struct label_value){ .number = (uint32_t)labels->tid };
	if (dimension == DIMENSION(CPU))
		return (struct label_value){ .number = labels->cpu };
	int column = dimension_list_find(&profile->columns, dimension);
	return column < 0 ? (struct label_value){ 0 }
			  : profile_label_set(profile, labels->set)[column];
}

uint64_t profile_entry_latency(const struct profile *profile, const struct profile_entry *entry)
{
	return latency_of(entry->period,
			  profile_label(profile, &entry->labels, DIMENSION(PARALLELISM)).number);
}
