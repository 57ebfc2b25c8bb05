#include <stdatomic.h>

#include "base/prefetch.h"
#include "ingest/chunk_spans.h"
#include "ingest/format/record_prefetch.h"
#include "ingest/scan/deferred.h"
#include "ingest/scan/scan.h"
#include "ingest/source/paging.h"
#include "ingest/whole_chain.h"

struct chunk *chunk_create(const struct event_list *events)
{
	static atomic_uint_least64_t last_serial; // Orders nothing: it only hands out numbers.
	struct chunk *chunk = g_new0(struct chunk, 1);
	chunk->serial = atomic_fetch_add_explicit(&last_serial, 1, memory_order_relaxed) + 1;
	chunk->events = events;
	chunk->chains = g_new0(struct arena, 1);
	return chunk;
}

void chunk_destroy(struct chunk *chunk)
{
	for (size_t i = 0; i < chunk->spans.count; i++) {
		snapshot_unref(chunk->spans.items[i].snapshot);
		segment_unref(chunk->spans.items[i].segment);
	}
	arena_deinit(chunk->chains);
	g_free(chunk->chains);
	g_free(chunk->spans.items);
	g_free(chunk->picks.items);
	g_free(chunk);
}

uint64_t chunk_serial(const struct chunk *chunk)
{
	return chunk->serial;
}

const struct cgroup_list *chunk_cgroups(const struct chunk *chunk)
{
	return chunk->cgroups;
}

bool chunk_is_damaged(const struct chunk *chunk)
{
	for (size_t i = 0; i < chunk->spans.count; i++) {
		const struct segment *segment = chunk->spans.items[i].segment;
		if (segment->gaps.count || segment->counts.malformed ||
		    segment->counts.of_unknown_event)
			return true;
	}
	return false;
}

void chunk_add_span(struct chunk *chunk, struct span span)
{
	segment_ref(span.segment);
	snapshot_ref(span.snapshot);
	*VECTOR_PUSH(&chunk->spans) = span;
	chunk->record_count += span.end - span.first;
	chunk->bytes += span.segment->size * (span.end - span.first) / span.segment->records.count;
}

// Ties keep the order of the spans, which is that of the file.
static void merge_two(const struct pick *left, const struct pick *middle, const struct pick *end,
		      struct pick *out)
{
	const struct pick *right = middle;
	while (left < middle && right < end) {
		bool takes_right = right->ref->time < left->ref->time;
		*out++ = *(takes_right ? right : left);
		right += takes_right;
		left += !takes_right;
	}
	out = mempcpy(out, left, (size_t)(middle - left) * sizeof(*out));
	memcpy(out, right, (size_t)(end - right) * sizeof(*out));
}

// Puts the records of some spans, each of which is in time order, into `out` in time order.
// `spare` has as much room. Returns their number.
static size_t interleave(const struct span *spans, size_t span_count, struct pick *out,
			 struct pick *spare)
{
	if (span_count == 1) {
		for (size_t at = spans->first; at < spans->end; at++)
			*out++ = (struct pick){ spans, &spans->segment->records.items[at] };
		return spans->end - spans->first;
	}
	size_t half = span_count / 2, left = interleave(spans, half, spare, out);
	size_t count = left + interleave(spans + half, span_count - half, spare + left, out + left);
	merge_two(spare, spare + left, spare + count, out);
	return count;
}

struct error *chunk_prepare(struct chunk *chunk)
{
	if (chunk->spans.count == 1) {
		struct segment *segment = chunk->spans.items[0].segment;
		// Only here is it known that no other chunk has the segment.
		if (chunk->record_count != segment->records.count || !segment->is_paged_out)
			return NULL;
		return segment_probe(segment)
			       ?: segment->records.items ? NULL
							 : segment_rescan(segment, chunk->events);
	}
	VECTOR_RESERVE(&chunk->picks, 2 * chunk->record_count);
	chunk->picks.count = interleave(chunk->spans.items, chunk->spans.count, chunk->picks.items,
					chunk->picks.items + chunk->record_count);
	return NULL;
}

static inline struct pick pick_at(const struct chunk *chunk, size_t index)
{
	if (chunk->picks.count)
		return chunk->picks.items[index];
	const struct span *span = chunk->spans.items;
	return (struct pick){ span, &span->segment->records.items[span->first + index] };
}

// Enough for a sample's fields and registers.
#define PREFETCHED_LINES 5
#define PREFETCH_DISTANCE 36 // In records: beyond those that the unwinder looks ahead to.

static inline const char *record_at(const struct chunk *chunk, size_t index)
{
	struct pick pick = pick_at(chunk, index);
	return (const char *)segment_record(pick.span->segment, pick.ref);
}

// A stack copy's valid size is at the record's end, which only its start can tell.
static void prefetch_records(const struct chunk *chunk, size_t next)
{
	if (next + PREFETCH_DISTANCE >= chunk->record_count)
		return;
	const char *later = record_at(chunk, next + PREFETCH_DISTANCE);
	const char *sooner = record_at(chunk, next + PREFETCH_DISTANCE - 2);
	for (size_t line = 0; line < PREFETCHED_LINES; line++)
		prefetch(later + line * CACHE_LINE);
	prefetch(sooner + ((const struct record *)sooner)->size - 2 * sizeof(uint64_t));
}

// Does not touch the record.
static inline void make_item(const struct chunk *chunk, size_t number, struct chunk_item *ret)
{
	struct pick pick = pick_at(chunk, number);
	const struct segment *segment = pick.span->segment;
	*ret = (struct chunk_item){
		.record = segment_record(segment, pick.ref),
		.position = segment->position + pick.ref->offset,
		.number = (uint32_t)number,
		.chunk = chunk,
	};
	if (pick.ref->event == NO_EVENT)
		return;
	ret->event = ret->layout = &chunk->events->all.items[pick.ref->event];
	ret->task = snapshot_view(pick.span->snapshot, pick.ref->task, pick.ref->time);
	if (pick.ref->settled != NOT_SETTLED) {
		ret->settled = &segment->settled.items[pick.ref->settled];
		ret->event = ret->settled->event ?: ret->layout;
		ret->is_repeat = ret->settled->is_repeat;
	}
}

bool chunk_next(struct chunk_reader *reader, struct chunk_item *ret)
{
	const struct chunk *chunk = reader->chunk;
	if (reader->next == chunk->record_count)
		return false;
	make_item(chunk, reader->next++, ret);
	// Small records lie side by side, if not in the order that they are read.
	if (ret->record->size > SMALL_RECORD)
		prefetch_records(chunk, reader->next - 1);
	else
		prefetch_stream(ret->record);
	return true;
}

size_t chunk_next_items(struct chunk_reader *reader, struct chunk_item *restrict items, size_t room)
{
	const struct chunk *chunk = reader->chunk;
	size_t first = reader->next, count = MIN(room, chunk->record_count - first);
	for (size_t i = 0; i < count; i++) {
		prefetch((const char *)pick_at(chunk, first + i).ref + STREAM_DISTANCE);
		make_item(chunk, first + i, &items[i]);
	}
	reader->next += count;
	return count;
}

bool chunk_item_sample(const struct chunk_item *item, struct sample *ret)
{
	if (item->record->type != PERF_RECORD_SAMPLE || !item->event ||
	    !sample_decode(item->layout, item->record, ret))
		return false;
	const struct settled *settled = item->settled;
	if (settled && sample_is_deferred(ret))
		whole_chain_from_deferred(ret, settled->user_frames, item->chunk->chains);
	if (G_UNLIKELY(event_has_call_branches(item->layout)))
		whole_chain_from_branches(ret, item->chunk->chains);
	if (!settled)
		return true;
	ret->origin.time = settled->time;
	if (!settled->is_counter)
		return true;
	ret->period = settled->period;
	return settled->event && ret->period;
}
