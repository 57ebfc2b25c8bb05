#include "ingest/cut.h"

#include "base/run_sort.h"

// A chunk in time order becomes text, so it is kept to a few strides of records. Stack copies are
// large, and make the most text. Small records without chains make a line each.
#define STRIDE 32
#define STRIDES_PER_CHUNK 4
#define STRIDES_PER_CHUNK_OF_LARGE 2
#define STRIDES_PER_CHUNK_OF_SMALL 32
#define LARGE_RECORD 2048

static void cut_by_cpu(const struct event_list *events, bool by_cpu, struct span span,
		       chunk_list *ready)
{
	const struct record_ref *refs = span.segment->records.items;
	for (size_t end = span.end; span.first < end; span.first = span.end) {
		if (by_cpu)
			span.end = PARTITION_POINT(i, span.first, end,
						   refs[i].cpu == refs[span.first].cpu);
		struct chunk *chunk = chunk_create(events);
		chunk_add_span(chunk, span);
		*VECTOR_PUSH(ready) = chunk;
	}
}

static inline uint64_t time_itself(const void *time)
{
	return *(const uint64_t *)time;
}

// The last time of each chunk: quantiles of the times of every STRIDE-th record.
static GArray *choose_cuts(const struct event_list *events, const struct span *spans,
			   size_t span_count)
{
	VECTOR(uint64_t) times = { 0 };
	for (const struct span *span = spans; span < spans + span_count; span++)
		for (size_t at = span->first; at < span->end; at += STRIDE)
			*VECTOR_PUSH(&times) = span->segment->records.items[at].time;
	run_sort(times.items, times.count, sizeof(uint64_t), time_itself);
	GArray *cuts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	size_t record_size = spans->segment->size / spans->segment->records.count;
	size_t step = record_size >= LARGE_RECORD ? STRIDES_PER_CHUNK_OF_LARGE
		      : record_size <= SMALL_RECORD && !events->have_chains
			      ? STRIDES_PER_CHUNK_OF_SMALL
			      : STRIDES_PER_CHUNK;
	for (size_t i = step; i < times.count; i += step)
		g_array_append_val(cuts, times.items[i]);
	g_free(times.items);
	uint64_t last = UINT64_MAX;
	return g_array_append_val(cuts, last);
}

static void cut_by_time(const struct event_list *events, const struct span *spans,
			size_t span_count, chunk_list *ready)
{
	g_autoptr(GArray) cut_array = choose_cuts(events, spans, span_count);
	const uint64_t *cuts = (const void *)cut_array->data;
	struct chunk **chunks = g_new0(struct chunk *, cut_array->len);
	for (const struct span *whole = spans; whole < spans + span_count; whole++) {
		const struct record_ref *refs = whole->segment->records.items;
		for (struct span span = *whole; span.first < whole->end; span.first = span.end) {
			size_t cut = PARTITION_POINT(i, 0, cut_array->len,
						     cuts[i] < refs[span.first].time);
			span.end = PARTITION_POINT(i, span.first, whole->end,
						   refs[i].time <= cuts[cut]);
			if (!chunks[cut])
				chunks[cut] = chunk_create(events);
			chunk_add_span(chunks[cut], span);
		}
	}
	for (size_t cut = 0; cut < cut_array->len; cut++)
		if (chunks[cut])
			*VECTOR_PUSH(ready) = chunks[cut];
	g_free(chunks);
}

void cut_into_chunks(const struct event_list *events, enum chunk_order order,
		     const struct span *spans, size_t span_count, chunk_list *ready)
{
	if (order == CHUNKS_IN_TIME_ORDER) {
		cut_by_time(events, spans, span_count, ready);
		return;
	}
	for (size_t i = 0; i < span_count; i++)
		cut_by_cpu(events, order == CHUNKS_BY_CPU, spans[i], ready);
}

struct chunk *cut_off_head(struct chunk *chunk, size_t count)
{
	struct span *rest = chunk->spans.items;
	// One worker must have all of a segment to page it in again.
	if (chunk->record_count < 2 * count || chunk->spans.count != 1 ||
	    rest->segment->is_paged_out)
		return NULL;
	struct chunk *head = chunk_create(chunk->events);
	head->cgroups = chunk->cgroups;
	chunk_add_span(head, (struct span){ rest->segment, rest->snapshot, rest->first,
					    rest->first + count });
	rest->first += count;
	chunk->record_count -= count;
	chunk->bytes -= head->bytes;
	return head;
}
