#include "output/inspect/record_stats.h"

#include <inttypes.h>

#include "base/pages.h"
#include "base/text.h"
#include "output/script/record_text.h"
#include "profile/profile.h"

struct stats {
	struct sink sink;
	const struct recording *recording;
	uint64_t **samples; // By worker, which alone writes its own, and then by event.
	struct buffer *out;
};

static void count_samples(struct sink *sink, unsigned worker, const struct chunk *chunk,
			  struct buffer *out G_GNUC_UNUSED)
{
	uint64_t *samples = CONTAINER_OF(sink, struct stats, sink)->samples[worker];
	struct chunk_reader reader = chunk_read(chunk);
	struct sample sample;
	for (struct chunk_item item; chunk_next(&reader, &item);)
		if (chunk_item_sample(&item, &sample))
			samples[item.event->index]++;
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

static void append_all(struct sink *sink, const struct ingest *ingest)
{
	const struct stats *stats = CONTAINER_OF(sink, struct stats, sink);
	const struct event_list *events = &stats->recording->events;
	append_types(stats->out, ingest_counts(ingest));
	for (size_t i = 0; i < events->all.count; i++) {
		uint64_t samples = 0, lost = ingest_lost_samples(ingest, &events->all.items[i]);
		for (unsigned worker = 0; worker < pool_size(stats->recording->run->pool); worker++)
			samples += stats->samples[worker][i];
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
	g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func(g_free);
	while (samples->len < pool_size(recording->run->pool))
		g_ptr_array_add(samples,
				pages_alloc_zeroed(recording->events.all.count * sizeof(uint64_t)));
	struct stats stats = {
		.sink = { .order = CHUNKS_IN_FILE_ORDER,
			  .consume = count_samples,
			  .finish = append_all },
		.recording = recording,
		.samples = (uint64_t **)samples->pdata,
		.out = out,
	};
	return pipeline_run(recording, &stats.sink, progress);
}
