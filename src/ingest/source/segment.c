#include "ingest/source/segment.h"

#include "ingest/source/source.h"

struct segment *segment_create(struct source *source, const uint8_t *data, size_t size,
			       uint64_t position)
{
	struct segment *segment = g_new0(struct segment, 1);
	atomic_init(&segment->references, 1);
	segment->source = source;
	segment->data = data;
	segment->position = position;
	segment->size = segment->readable = size;
	segment->first_sample_time = UINT64_MAX;
	return segment;
}

struct segment *segment_ref(struct segment *segment)
{
	reference_take(&segment->references);
	return segment;
}

void segment_unref(struct segment *segment)
{
	if (!segment || !reference_drop(&segment->references))
		return;
	if (segment->source)
		segment->source->type->release(segment);
	arena_deinit(&segment->copies);
	g_free(segment->deferred_samples.items);
	g_free(segment->returns.items);
	g_free(segment->gaps.items);
	g_free(segment->records.items);
	g_free(segment->changes.items);
	g_free(segment->side_band.items);
	g_free(segment->tasks.items);
	g_free(segment->settled.items);
	g_free(segment);
}

void segment_clear_index(struct segment *segment)
{
	segment->gaps.count = segment->records.count = segment->side_band.count = 0;
	segment->changes.count = segment->tasks.count = segment->settled.count = 0;
	segment->deferred_samples.count = segment->returns.count = 0;
	segment->counts = (struct record_counts){ 0 };
	segment->first_sample_time = UINT64_MAX;
	segment->last_time = 0;
	segment->ends_in_gap = false;
}
