#include "output/inspect/record_stats.h"

#include <inttypes.h>

#include "base/text.h"
#include "ingest/format/record_name.h"
#include "profile/profile.h"
#include "workers/sample_pass.h"

struct stats {
	const struct event_list *events;
	uint64_t *samples; // By event, as is each worker's state.
	struct buffer *out;
};

static void count_sample(const void *context G_GNUC_UNUSED, void *samples,
			 const struct chunk_item *item,
			 const struct selected_sample *found G_GNUC_UNUSED)
{
	((uint64_t *)samples)[item->event->index]++;
}

static void collect_samples(void *context, void *samples)
{
	struct stats *stats = context;
	for (size_t i = 0; i < stats->events->all.count; i++)
		stats->samples[i] += ((uint64_t *)samples)[i];
}

// A `total` of 0 leaves the share out.
static void append_count(struct buffer *out, const char *name, uint64_t count, uint64_t total)
{
	if (!count)
		return;
	buffer_printf(out, "%20s events: %10" PRIu64, name, count);
	if (total)
		buffer_printf(out, "  (%4.1f%%)", percent_of(count, total));
	buffer_append_string(out, "\n");
}

static void append_types(struct buffer *out, const struct record_counts *counts)
{
	uint64_t total = 0, unknown = 0;
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		total += counts->of_type[type];
	buffer_printf(out, "\nAggregated stats:\n%20s events: %10" PRIu64 "\n", "TOTAL", total);
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
		if (record_type_name(type))
			append_count(out, record_type_name(type), counts->of_type[type], total);
		else
			unknown += counts->of_type[type];
	}
	append_count(out, "UNKNOWN", unknown, total);
}

static void append_all(void *context, const struct ingest *ingest)
{
	const struct stats *stats = context;
	const struct event_list *events = stats->events;
	append_types(stats->out, ingest_counts(ingest));
	for (size_t i = 0; i < events->all.count; i++) {
		uint64_t samples = stats->samples[i];
		uint64_t lost = ingest_lost_samples(ingest, &events->all.items[i]);
		uint64_t filtered = ingest_filtered_samples(ingest, &events->all.items[i]);
		if (!samples && !lost && !filtered)
			continue;
		text_append_printable(stats->out, events->all.items[i].name);
		buffer_append_string(stats->out, " stats:\n");
		append_count(stats->out, "SAMPLE", samples, 0);
		append_count(stats->out, "LOST_SAMPLES", lost, 0);
		append_count(stats->out, "LOST_SAMPLES (BPF)", filtered, 0);
	}
}

struct error *record_stats_append(struct recording *recording, struct progress *progress,
				  struct buffer *out)
{
	g_autofree uint64_t *samples = g_new0(uint64_t, recording->events.all.count);
	struct stats stats = { &recording->events, samples, out };
	const struct sample_pass pass = {
		.context = &stats,
		.state_size = recording->events.all.count * sizeof(*samples),
		.visit = count_sample,
		.collect = collect_samples,
		.finish = append_all,
	};
	return sample_pass_run(&pass, recording, progress);
}
