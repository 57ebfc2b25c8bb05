#include "workers/perf_maps/blind_spots.h"

#include "ingest/header/record_command.h"

#define LEAST_FREQUENCY 900
#define LONGEST_PERIOD (1000000000 / LEAST_FREQUENCY) // In nanoseconds, or in cycles at 1 GHz.

static bool samples_time_densely(const struct perf_event_attr *attr)
{
	bool counts_time = attr->type == PERF_TYPE_HARDWARE
				   ? (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES
				   : attr->type == PERF_TYPE_SOFTWARE &&
					     attr->config <= PERF_COUNT_SW_TASK_CLOCK;
	// An event with a period of 0 only counts.
	return counts_time && !attr->exclude_user && attr->sample_period &&
	       (attr->freq ? attr->sample_freq >= LEAST_FREQUENCY
			   : attr->sample_period <= LONGEST_PERIOD);
}

static const struct event *find_dense_event(const struct event_list *events)
{
	for (size_t i = 0; i < events->all.count; i++)
		if (samples_time_densely(&events->all.items[i].attr))
			return &events->all.items[i];
	return NULL;
}

// perf names only the threads that it watches, and every JVM has this one.
static bool has_vm_thread(const struct ingest *ingest)
{
	for (uint32_t i = 0; i < ingest_thread_name_count(ingest); i++)
		if (strcmp(ingest_thread_name(ingest, i), "VM Thread") == 0)
			return true;
	return false;
}

const char *blind_spot_of(const struct recording *recording, const struct ingest *ingest)
{
	const struct event *event = find_dense_event(&recording->events);
	struct record_command command = record_command_of(recording);
	const struct record_counts *counts = ingest_counts(ingest);
	if (!event)
		return "it has under " G_STRINGIFY(
			LEAST_FREQUENCY) " samples to a second of user time";
	if (!(event->attr.inherit || event->watches_cpus) || !has_vm_thread(ingest))
		return "it lacks some threads";
	if (command.lacks_cpus)
		return "it lacks some CPUs";
	if (command.may_pause || recording->events.write_backward)
		return "it may have gaps";
	if (counts->lost_records || counts->lost_samples || ingest_filtered_samples(ingest, event))
		return "samples were lost or filtered out";
	return NULL;
}
