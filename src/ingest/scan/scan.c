#include "ingest/scan/scan.h"

#include "base/containers/hash_index.h"
#include "base/prefetch.h"
#include "ingest/format/plain_sample.h"
#include "ingest/format/record_prefetch.h"
#include "ingest/format/side_band.h"
#include "ingest/scan/deferred.h"
#include "ingest/scan/record_sort.h"
#include "ingest/source/source.h"
#include "ingest/timeline/timeline.h"

#define EVENT_SLOTS 256
#define TASK_SLOTS 64
#define RECORDS_TO_ESTIMATE_BY 256
#define GUESS_DISTANCE 8 // In records.

struct scan {
	struct segment *segment;
	const struct event_list *events;
	struct hash_index task_index;
	struct task_id wanted_task;
	uint32_t recent_tasks[TASK_SLOTS];	       // By thread id. Only hints.
	const struct event *events_by_id[EVENT_SLOTS]; // Each for the last id that led there.
	uint64_t ids[EVENT_SLOTS];
};

static inline bool is_task(const struct segment_task *task, struct task_id id)
{
	return task->id.tid == id.tid && task->id.pid == id.pid && task->id.in_guest == id.in_guest;
}

static bool is_wanted_task(const void *key, uint32_t item)
{
	const struct scan *scan = key;
	return is_task(&scan->segment->tasks.items[item], scan->wanted_task);
}

__attribute__((noinline)) static uint32_t number_task(struct scan *scan, int32_t pid, int32_t tid,
						      bool in_guest)
{
	scan->wanted_task = (struct task_id){ pid, tid, in_guest };
	uint32_t hash = hash_u64((uint64_t)(uint32_t)pid * 0x10001 << 8 ^ (uint32_t)tid);
	uint32_t number = hash_index_find(&scan->task_index, hash, is_wanted_task, scan);
	if (number != HASH_INDEX_ABSENT)
		return number;
	*VECTOR_PUSH(&scan->segment->tasks) =
		(struct segment_task){ scan->wanted_task, .first_time = UINT64_MAX };
	return hash_index_add(&scan->task_index, hash);
}

static inline uint32_t note_task(struct scan *scan, struct task_id id, uint64_t time)
{
	struct segment *segment = scan->segment;
	uint32_t *number = &scan->recent_tasks[(uint32_t)id.tid % TASK_SLOTS];
	if (G_UNLIKELY(!segment->tasks.count || !is_task(&segment->tasks.items[*number], id)))
		*number = number_task(scan, id.pid, id.tid, id.in_guest);
	struct segment_task *task = &segment->tasks.items[*number];
	task->first_time = MIN(task->first_time, time);
	task->last_time = MAX(task->last_time, time);
	return *number;
}

static inline void place(struct scan *scan, struct record_ref *ref, const struct event *event,
			 const struct record *record, const struct origin *origin)
{
	if (scan->events->have_times)
		ref->time = origin->time == UINT64_MAX ? 0 : origin->time;
	struct task_id id = { origin->pid, origin->tid, cpumode_is_guest(record_cpumode(record)) };
	ref->task = note_task(scan, id, ref->time);
	ref->event = (uint16_t)event->index;
	ref->cpu = (uint16_t)origin->cpu;
}

// A sample that reads counters is indexed once for each of them.
static bool index_counters(struct scan *scan, struct record_ref ref, const struct event *event,
			   const struct sample *sample)
{
	struct segment *segment = scan->segment;
	uint64_t index = 0;
	for (struct counter_value counter; sample_counter(event, sample, index, &counter);
	     index++) {
		ref.settled = (uint32_t)segment->settled.count;
		*VECTOR_PUSH(&segment->records) = ref;
		*VECTOR_PUSH(&segment->settled) = (struct settled){
			.event = event_with_id(scan->events, counter.id),
			.counter_id = counter.id,
			.time = sample->origin.time,
			.sample_period = sample->period,
			.tid = sample->origin.tid,
			.is_counter = true,
			.is_repeat = index > 0,
			.period = counter.value,
		};
	}
	return index > 0;
}

static void index_sound_sample(struct scan *scan, struct record_ref ref, const struct event *event,
			       const struct sample *sample)
{
	struct segment *segment = scan->segment;
	segment->first_sample_time = MIN(segment->first_sample_time, ref.time);
	segment->last_time = MAX(segment->last_time, ref.time);
	uint32_t first_settled = (uint32_t)segment->settled.count;
	bool is_deferred = scan->events->defer_chains && sample_is_deferred(sample);
	if (!sample->counters.size || !(event->attr.read_format & PERF_FORMAT_ID) ||
	    !index_counters(scan, ref, event, sample)) {
		if (is_deferred || event->is_off_cpu_time) {
			ref.settled = first_settled;
			*VECTOR_PUSH(&segment->settled) =
				(struct settled){ .event = event, .time = sample->origin.time };
		}
		*VECTOR_PUSH(&segment->records) = ref;
	}
	if (is_deferred)
		*VECTOR_PUSH(&segment->deferred_samples) = (struct deferred_sample){
			.tid = sample->origin.tid,
			.time = ref.time,
			.cookie = sample->chain[sample->chain_length - 1],
			.first_settled = first_settled,
			.end_settled = (uint32_t)segment->settled.count,
		};
}

static inline bool has_fields_outside(const struct event *event, struct bytes raw)
{
	const struct trace_fields *fields = event_trace_fields(event);
	return fields && trace_data(fields, raw).size && !trace_fields_fit(fields, raw);
}

static void skip_malformed(struct segment *segment, struct record_ref ref,
			   const struct record *record)
{
	if (!segment->counts.malformed++)
		segment->first_malformed =
			(struct record_place){ segment->position + ref.offset, record->type };
}

static void index_sample(struct scan *scan, struct record_ref ref, const struct event *event,
			 const struct record *record)
{
	struct segment *segment = scan->segment;
	struct sample sample;
	enum sample_fit fit = event ? sample_read(event, record, &sample) : SAMPLE_UNKNOWN_LAYOUT;
	if (fit == SAMPLE_FITS) {
		place(scan, &ref, event, record, &sample.origin);
		index_sound_sample(scan, ref, event, &sample);
		segment->counts.with_fields_outside += has_fields_outside(event, sample.raw);
	} else if (fit == SAMPLE_UNKNOWN_LAYOUT) {
		segment->counts.of_unknown_layout += event != NULL;
		segment->counts.of_unknown_event += event == NULL;
		*VECTOR_PUSH(&segment->records) = ref; // It can still be dumped and copied.
	} else {
		skip_malformed(segment, ref, record);
	}
}

// The kernel hands ids out in a row, so those of a recording seldom share a slot.
static const struct event *event_of_sample(struct scan *scan, const struct record *record)
{
	uint64_t id = event_id_of_sample(scan->events, record);
	size_t slot = id % EVENT_SLOTS;
	if (G_UNLIKELY(scan->ids[slot] != id || !scan->events_by_id[slot])) {
		scan->ids[slot] = id;
		scan->events_by_id[slot] = event_for_id(scan->events, id);
	}
	return scan->events_by_id[slot];
}

static void note_return(struct segment *segment, const struct record *record, int32_t tid,
			uint64_t time)
{
	struct deferred_record user;
	if (record->type == PERF_RECORD_EXIT)
		*VECTOR_PUSH(&segment->returns) = (struct thread_return){ tid, time, 0, NULL };
	else if (record->type == RECORD_CALLCHAIN_DEFERRED && deferred_record_decode(record, &user))
		*VECTOR_PUSH(&segment->returns) =
			(struct thread_return){ tid, time, user.cookie, record };
}

static bool is_side_band(uint32_t type)
{
	return type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES ||
	       type == PERF_RECORD_CGROUP || type == RECORD_HEADER_BUILD_ID;
}

static void index_other(struct scan *scan, struct record_ref ref, const struct record *record)
{
	struct segment *segment = scan->segment;
	if (!side_band_is_sound(record)) {
		skip_malformed(segment, ref, record);
		return;
	}
	if (record->type < RECORD_FIRST_OF_PERF && record_type_is_known(record->type)) {
		// Side-band events that perf opens for itself, as for BPF, are not listed.
		const struct event *event =
			event_of_record(scan->events, record) ?: &scan->events->all.items[0];
		struct origin origin;
		if (!origin_decode(event, record, &origin)) {
			skip_malformed(segment, ref, record);
			return;
		}
		place(scan, &ref, event, record, &origin);
		if (scan->events->defer_chains)
			note_return(segment, record, origin.tid, ref.time);
	}
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		segment->counts.map_timeouts +=
			(record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT) != 0;
	segment->last_time = MAX(segment->last_time, ref.time);
	*VECTOR_PUSH(&segment->records) = ref;
	if (timeline_cares_for(record->type))
		*VECTOR_PUSH(&segment->changes) = change_of(record, ref.time);
	else if (is_side_band(record->type))
		*VECTOR_PUSH(&segment->side_band) = ref;
}

__attribute__((flatten, noinline)) static void index_record(struct scan *scan, size_t offset,
							    const struct record *record)
{
	scan->segment->counts.of_type[record->type < RECORD_TYPE_LIMIT ? record->type : 0]++;
	struct record_ref ref = {
		.time = scan->events->have_times ? 0 : scan->segment->position + offset,
		.offset = (uint32_t)offset,
		.settled = NOT_SETTLED,
		.event = NO_EVENT,
	};
	if (record->type == PERF_RECORD_SAMPLE)
		index_sample(scan, ref, event_of_sample(scan, record), record);
	else
		index_other(scan, ref, record);
}

// Each hop would wait for memory. Large records are samples of nearly one size, so guess ahead.
static void prefetch_later_records(const struct record *record)
{
	if (record->size <= LARGEST_STREAMED_RECORD) {
		prefetch_stream(record);
		return;
	}
	const char *guess = (const char *)record + GUESS_DISTANCE * (size_t)record->size;
	for (int line = -1; line < 4; line++)
		prefetch(guess + (ptrdiff_t)line * CACHE_LINE);
}

// The same, but only what the scan reads of a sample without kernel frames, and the end of the
// last.
static void prefetch_later_copy(const struct event *event, const struct record *record)
{
	const char *guess = (const char *)record + GUESS_DISTANCE * (size_t)record->size;
	const char *registers = guess + event->plain.before_copy + 2 * sizeof(uint64_t);
	prefetch(guess - 2 * sizeof(uint64_t));
	prefetch(guess);
	prefetch(registers - 1);
	prefetch(registers + event->user_register_count * sizeof(uint64_t));
}

static struct record_search search_in(const struct segment *segment,
				      const struct event_list *events)
{
	return (struct record_search){ events, { segment->data, segment->readable }, false };
}

// 0 unless a whole record starts there.
static size_t extent_at(const struct scan *scan, size_t at)
{
	struct record_search search = search_in(scan->segment, scan->events);
	struct bytes rest = { search.bytes.data + at, search.bytes.size - at };
	uint64_t extent = record_measure(rest, false);
	if (!extent || extent > rest.size)
		return 0;
	size_t end = at + extent;
	return record_may_end_at(search, end) || !record_is_damaged(search, at, end) ? extent : 0;
}

// To double the index again and again would copy it, and touch twice the pages.
static void make_room_for_rest(struct segment *segment, size_t at)
{
	size_t count = segment->records.count, wanted = count + 1;
	if (count >= RECORDS_TO_ESTIMATE_BY)
		wanted = count * segment->size / (at - segment->first) * 5 / 4;
	VECTOR_RESERVE(&segment->records, wanted);
}

// The event of the record at `at`, if that is a plain sample, with or without a stack copy, and a
// sound header follows it.
static inline const struct event *event_of_plain_sample(struct scan *scan, size_t at,
							struct bytes *raw)
{
	const struct record *record = (const void *)(scan->segment->data + at);
	size_t left = scan->segment->readable - at;
	if (left < sizeof(*record) || record->type != PERF_RECORD_SAMPLE ||
	    left < record->size + sizeof(*record))
		return NULL;
	const struct event *event = event_of_sample(scan, record);
	const void *next = (const uint8_t *)record + record->size;
	bool fits = event &&
		    (plain_sample_fits(event, record, raw) || sample_with_copy_fits(event, record));
	return fits && record_header_is_sound(record_header(next, false)) ? event : NULL;
}

// They come by the million, so they get a loop of their own. Returns where the first other record
// starts.
static size_t index_plain_samples(struct scan *scan, size_t at)
{
	struct segment *segment = scan->segment;
	uint64_t first_time = segment->first_sample_time, last_time = segment->last_time;
	size_t count_before = segment->records.count;
	const struct event *event;
	struct bytes raw;
	while (at < segment->size && (event = event_of_plain_sample(scan, at, &raw))) {
		const struct record *record = (const void *)(segment->data + at);
		if (event->plain.before_copy)
			prefetch_later_copy(event, record);
		else
			prefetch_stream(record);
		if (G_UNLIKELY(segment->records.count == segment->records.capacity))
			make_room_for_rest(segment, at);
		// Written in place: a copy of a struct that was just put together would wait for
		// its parts.
		struct record_ref *ref = &segment->records.items[segment->records.count++];
		ref->offset = (uint32_t)at;
		ref->settled = NOT_SETTLED;
		const struct origin origin = plain_sample_origin(event, record);
		place(scan, ref, event, record, &origin);
		first_time = MIN(first_time, ref->time);
		last_time = MAX(last_time, ref->time);
		if (G_UNLIKELY(has_fields_outside(event, raw)))
			segment->counts.with_fields_outside++;
		at += record->size;
	}
	segment->first_sample_time = first_time;
	segment->last_time = last_time;
	segment->counts.of_type[PERF_RECORD_SAMPLE] += segment->records.count - count_before;
	return at;
}

static void walk(struct scan *scan)
{
	struct segment *segment = scan->segment;
	bool may_be_plain = scan->events->have_times && !scan->events->defer_chains;
	size_t at = segment->first;
	while ((at = may_be_plain ? index_plain_samples(scan, at) : at) < segment->size) {
		size_t extent = extent_at(scan, at);
		if (extent) {
			const struct record *record = (const void *)(segment->data + at);
			prefetch_later_records(record);
			index_record(scan, at, record);
			at += extent;
			continue;
		}
		size_t next = find_record(search_in(segment, scan->events), at + 1, segment->size);
		*VECTOR_PUSH(&segment->gaps) = (struct gap){ segment->position + at, next - at };
		segment->ends_in_gap = next == segment->size;
		at = next;
	}
	segment->end = at;
}

size_t segment_find_record(const struct segment *segment, const struct event_list *events)
{
	return find_record(search_in(segment, events), 0, segment->size);
}

// The unused end of a stack copy holds old records of the kernel's buffer. They soon lead nowhere.
static size_t guess_first(const struct scan *scan)
{
	const struct segment *segment = scan->segment;
	size_t first = segment_find_record(segment, scan->events);
	for (size_t at = first; at < MIN(segment->size, UINT16_MAX);) {
		size_t extent = extent_at(scan, at);
		if (!extent)
			first = find_record(search_in(segment, scan->events), at + 1,
					    segment->size);
		at = extent ? at + extent : first;
	}
	return first;
}

__attribute__((flatten)) void segment_scan(struct segment *segment, const struct event_list *events,
					   enum chunk_order order)
{
	struct scan scan = { .segment = segment, .events = events };
	if (segment->is_guessed) {
		segment->first = guess_first(&scan);
		segment->ends_in_gap = segment->first == segment->size;
	}
	hash_index_init(&scan.task_index, 0);
	walk(&scan);
	hash_index_deinit(&scan.task_index);
	deferred_join_within(segment);
	changes_sort(segment->changes.items, segment->changes.count);
	if (order != CHUNKS_IN_FILE_ORDER)
		records_sort(segment->records.items, segment->records.count, order);
}

struct error *segment_rescan(struct segment *segment, const struct event_list *events)
{
	struct segment *twin =
		segment_create(NULL, segment->data, segment->size, segment->position);
	twin->readable = segment->readable;
	twin->first = segment->first;
	segment_scan(twin, events, CHUNKS_IN_FILE_ORDER);
	bool is_same = twin->records.count == segment->records.count &&
		       twin->tasks.count == segment->tasks.count &&
		       twin->settled.count == segment->settled.count;
	segment->records.items = TAKE(twin->records.items);
	segment_unref(twin);
	return is_same ? NULL
		       : error_format("cannot read %s: it changed while it was being read",
				      segment->source->name);
}
