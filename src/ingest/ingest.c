// perf drains one CPU's buffer after another and then writes FINISHED_ROUND, so a record can lie
// after others that are later than it, but not after two further rounds:
//
//     ... segment ...  ROUND  ...  ROUND  |  all from here on is later than all in the segment
//
// A segment waits until then. The side-band records up to its last time are applied to the
// timeline, and its records go out as chunks. Without rounds, all waits for the end.
#include "ingest/ingest.h"

#include <inttypes.h>

#include "base/advice.h"
#include "base/prefetch.h"
#include "ingest/cut.h"
#include "ingest/each_record.h"
#include "ingest/format/record_name.h"
#include "ingest/header/record_command.h"
#include "ingest/late_change.h"
#include "ingest/scan/counter_reads.h"
#include "ingest/scan/deferred.h"
#include "ingest/scan/scan.h"
#include "ingest/source/paging.h"
#include "ingest/source/source.h"
#include "ingest/timeline/timeline.h"

// How much later than the rounds promise a sample may come, and still find the mappings of its
// time.
#define LATENESS_ALLOWED_NS (UINT64_C(1000) * 1000 * 1000)
#define PREFETCH_DISTANCE 16 // In changes.
#define PREFETCHED_LINES 3

struct waiting_segment {
	struct segment *segment;
	uint64_t due_round;
	size_t released; // Of its records. Only time order releases a segment in parts.
};

struct ingest {
	const struct recording *recording;
	enum chunk_order order;
	bool waits_for_end;
	struct module_namer *namer;
	struct thread_names *names;
	struct timeline *timeline;
	struct counter_reads *counter_reads;
	struct deferred_chains *deferred;
	const struct cgroup_list *cgroups;
	struct arena arena; // Holds those.
	void (*watch_mapping)(void *context, const struct mmap_record *mmap);
	void *watch_context;

	VECTOR(struct waiting_segment) segments; // Both in the order that they came.
	VECTOR(struct change)
	changes; // Each waits no longer than its segment, which ends no earlier.
	size_t resident_bytes;
	bool has_released;
	uint64_t released_until, forgotten_before;
	uint64_t last_time; // Not counting those that are made up.

	struct record_counts counts;
	uint64_t *lost_by_event, *filtered_by_event;
	uint64_t late_changes, late_samples;
	bool may_have_misnamed;
};

struct ingest *ingest_create(const struct recording *recording, enum chunk_order order)
{
	struct ingest *ingest = g_new0(struct ingest, 1);
	ingest->recording = recording;
	ingest->order = order;
	struct record_command command = record_command_of(recording);
	bool holds_reads = recording->events.write_backward ||
			   (command.switches_output && recording->events.read_counters);
	// Rounds say nothing of other sources, of buffers that were held back until the end, or of
	// the records that perf then makes up for the start.
	ingest->waits_for_end = recording->sources->len > 1 || recording->events.write_backward ||
				command.synthesizes_last || holds_reads ||
				recording->lateness == LATENESS_AWAITED;
	ingest->namer = module_namer_create(recording, recording_each_record);
	ingest->names = thread_names_create();
	ingest->timeline = timeline_create(recording, ingest->namer, ingest->names);
	ingest->counter_reads = counter_reads_create(holds_reads);
	ingest->deferred = deferred_chains_create();
	ingest->lost_by_event = g_new0(uint64_t, recording->events.all.count);
	ingest->filtered_by_event = g_new0(uint64_t, recording->events.all.count);
	return ingest;
}

void ingest_destroy(struct ingest *ingest)
{
	for (size_t i = 0; i < ingest->segments.count; i++)
		segment_unref(ingest->segments.items[i].segment);
	g_free(ingest->segments.items);
	g_free(ingest->changes.items);
	g_free(ingest->lost_by_event);
	g_free(ingest->filtered_by_event);
	arena_deinit(&ingest->arena);
	deferred_chains_destroy(ingest->deferred);
	counter_reads_destroy(ingest->counter_reads);
	timeline_destroy(ingest->timeline);
	thread_names_destroy(ingest->names);
	module_namer_destroy(ingest->namer);
	g_free(ingest);
}

void ingest_keep_data_mappings(struct ingest *ingest)
{
	timeline_keep_data_mappings(ingest->timeline);
}

void ingest_log_mappings(struct ingest *ingest, struct mapping_log *log)
{
	timeline_log_mappings(ingest->timeline, log);
}

void ingest_watch_mappings(struct ingest *ingest,
			   void (*watch)(void *context, const struct mmap_record *mmap),
			   void *context)
{
	ingest->watch_mapping = watch;
	ingest->watch_context = context;
}

static void scan_from(struct ingest *ingest, struct segment *segment, size_t first)
{
	segment_clear_index(segment);
	segment->is_guessed = false;
	segment->first = first;
	segment_scan(segment, &ingest->recording->events, ingest->order);
}

// Keeps the scan's guess only if the walk through the segments before lands on it.
static void check_guess(struct ingest *ingest, struct segment *segment)
{
	struct source *source = segment->source;
	if (segment->is_guessed && source->is_in_gap) {
		size_t first = segment_find_record(segment, &ingest->recording->events);
		if (first != segment->first)
			scan_from(ingest, segment, first);
		gap_log_add(&source->gaps, (struct gap){ segment->position, first });
	} else if (segment->is_guessed &&
		   (source->next_record != segment->position + segment->first ||
		    segment->first == segment->size)) {
		scan_from(ingest, segment, source->next_record - segment->position);
	}
	for (size_t i = 0; i < segment->gaps.count; i++)
		gap_log_add(&source->gaps, segment->gaps.items[i]);
	source->next_record = segment->position + segment->end;
	source->is_in_gap = segment->ends_in_gap;
}

static bool must_page_out(const struct ingest *ingest, const struct segment *segment)
{
	return segment->is_mapped && ingest->resident_bytes > RESIDENT_BUDGET;
}

static void note_late_change(struct ingest *ingest, struct change change)
{
	enum change_effect effect =
		late_change_effect(ingest->timeline, change, ingest->released_until);
	ingest->late_changes += effect != CHANGE_RESTATES;
	ingest->may_have_misnamed |= effect == CHANGE_REPLACES;
}

static void take_changes(struct ingest *ingest, struct segment *segment)
{
	bool must_copy = must_page_out(ingest, segment);
	for (size_t i = 0; i < segment->changes.count; i++) {
		struct change change = segment->changes.items[i];
		const struct record *record = change.record;
		if (change.time && change.time < ingest->released_until && !change.is_exit)
			note_late_change(ingest, change);
		struct mmap_record mmap;
		if (ingest->watch_mapping && record->type == PERF_RECORD_MMAP2 &&
		    mmap_record_decode(record, &mmap))
			ingest->watch_mapping(ingest->watch_context, &mmap);
		if (must_copy)
			change.record = arena_copy(&segment->copies, record, record->size);
		*VECTOR_PUSH(&ingest->changes) = change;
	}
	g_clear_pointer(&segment->changes.items, g_free);
}

static void take_lost_samples(struct ingest *ingest, const struct record *record, uint16_t event,
			      uint64_t count)
{
	if (record->misc & MISC_LOST_SAMPLES_FILTERED) {
		ingest->filtered_by_event[event] += count;
		return;
	}
	ingest->counts.lost_samples += count;
	ingest->lost_by_event[event] += count;
}

static void take_side_band(struct ingest *ingest, struct segment *segment,
			   const struct record_ref *ref)
{
	const struct record *record = segment_record(segment, ref);
	struct build_id_record entry;
	struct cgroup_record cgroup;
	uint64_t lost;
	if (record->type == RECORD_HEADER_BUILD_ID && build_id_record_decode(record, &entry)) {
		module_namer_add_build_id(ingest->namer, &entry);
	} else if (record->type == PERF_RECORD_CGROUP && cgroup_record_decode(record, &cgroup)) {
		ingest->cgroups = cgroup_list_prepend(ingest->cgroups, &ingest->arena, cgroup.id,
						      cgroup.path);
	} else if (record->type == PERF_RECORD_LOST && lost_record_decode(record, &lost)) {
		ingest->counts.lost_records += lost;
	} else if (record->type == PERF_RECORD_LOST_SAMPLES && lost_record_decode(record, &lost)) {
		take_lost_samples(ingest, record, ref->event, lost);
	}
}

static void count_late_samples(struct ingest *ingest, const struct segment *segment)
{
	if (segment->first_sample_time >= ingest->forgotten_before)
		return;
	for (size_t i = 0; i < segment->records.count; i++) {
		const struct record_ref *ref = &segment->records.items[i];
		ingest->late_samples += ref->time < ingest->forgotten_before &&
					segment_record(segment, ref)->type == PERF_RECORD_SAMPLE;
	}
}

// A time axis would stretch to the made-up times, so those samples get that of the last real
// record.
static void note_last_time(struct ingest *ingest, struct segment *segment)
{
	if (!time_is_made_up(segment->last_time)) {
		ingest->last_time = MAX(ingest->last_time, segment->last_time);
		return;
	}
	for (size_t i = 0; i < segment->records.count; i++)
		if (!time_is_made_up(segment->records.items[i].time))
			ingest->last_time = MAX(ingest->last_time, segment->records.items[i].time);
	for (size_t i = 0; i < segment->settled.count; i++)
		if (time_is_made_up(segment->settled.items[i].time))
			segment->settled.items[i].time = ingest->last_time;
}

static void apply_changes(struct ingest *ingest, uint64_t until)
{
	struct change *changes = ingest->changes.items;
	size_t count = ingest->changes.count, done = 0;
	if (!count)
		return;
	changes_sort(changes, count);
	for (; done < count && changes[done].time <= until; done++) {
		const struct change *later = &changes[MIN(done + PREFETCH_DISTANCE, count - 1)];
		if (!later->maps_data) {
			for (size_t line = 0; line < PREFETCHED_LINES; line++)
				prefetch((const char *)later->record + line * CACHE_LINE);
		}
		ingest->counts.malformed += !timeline_apply(ingest->timeline, &changes[done]);
	}
	ingest->changes.count -= done;
	memmove(changes, changes + done, ingest->changes.count * sizeof(*changes));
}

// The first `due_count` segments go out whole. In time order, so must all else that is no later.
static void release_records(struct ingest *ingest, size_t due_count, uint64_t until,
			    chunk_list *ready)
{
	size_t count = ingest->order == CHUNKS_IN_TIME_ORDER ? ingest->segments.count : due_count;
	VECTOR(struct span) spans = { 0 };
	for (size_t i = 0; i < count; i++) {
		struct waiting_segment *waiting = &ingest->segments.items[i];
		struct segment *segment = waiting->segment;
		const struct record_ref *refs = segment->records.items;
		size_t end = segment->records.count;
		if (i >= due_count)
			end = PARTITION_POINT(at, waiting->released, end, refs[at].time <= until);
		if (end > waiting->released)
			*VECTOR_PUSH(&spans) =
				(struct span){ segment,
					       snapshot_create(ingest->timeline, segment, until),
					       waiting->released, end };
		waiting->released = end;
	}
	size_t first_new = ready->count;
	if (spans.count)
		cut_into_chunks(&ingest->recording->events, ingest->order, spans.items, spans.count,
				ready);
	for (size_t i = first_new; i < ready->count; i++)
		ready->items[i]->cgroups = ingest->cgroups;
	for (size_t i = 0; i < spans.count; i++)
		snapshot_unref(spans.items[i].snapshot);
	g_free(spans.items);
}

static void release_segments(struct ingest *ingest, size_t due_count, chunk_list *ready)
{
	if (!due_count)
		return;
	struct waiting_segment *waiting = ingest->segments.items;
	uint64_t until = 0, earliest = UINT64_MAX;
	for (size_t i = 0; i < due_count; i++)
		until = MAX(until, waiting[i].segment->last_time);
	for (size_t i = 0; i < ingest->segments.count; i++)
		earliest = MIN(earliest, waiting[i].segment->first_sample_time);
	// Other records, such as switches, may come long before the first sample.
	earliest = MIN(earliest, MIN(until, ingest->released_until));
	// The sums of sleeps come last, and need the threads that are long gone by then.
	if (!ingest->recording->events.have_off_cpu_time)
		ingest->forgotten_before = earliest - MIN(earliest, LATENESS_ALLOWED_NS);
	timeline_forget_before(ingest->timeline, ingest->forgotten_before);
	if (ingest->recording->has_given_kernel && !ingest->has_released)
		timeline_supply_kernel(ingest->timeline, ingest->changes.items,
				       ingest->changes.count);
	ingest->has_released = true;
	apply_changes(ingest, until);
	release_records(ingest, due_count, until, ready);
	ingest->released_until = until;

	for (size_t i = 0; i < due_count; i++) {
		if (!waiting[i].segment->is_paged_out)
			ingest->resident_bytes -= waiting[i].segment->size;
		deferred_chains_forget(ingest->deferred, waiting[i].segment);
		segment_unref(waiting[i].segment);
	}
	ingest->segments.count -= due_count;
	memmove(waiting, waiting + due_count, ingest->segments.count * sizeof(*waiting));
}

static void start_waiting(struct ingest *ingest, struct segment *segment)
{
	if (must_page_out(ingest, segment))
		segment_page_out(segment);
	else
		ingest->resident_bytes += segment->size;
	// The other orders need the index to cut chunks.
	if (segment->is_paged_out && ingest->order == CHUNKS_IN_FILE_ORDER)
		g_clear_pointer(&segment->records.items, g_free);
	uint64_t rounds = ingest->counts.of_type[RECORD_FINISHED_ROUND];
	// Without timestamps, file order is the only order.
	uint64_t due_round = ingest->waits_for_end		    ? UINT64_MAX
			     : ingest->recording->events.have_times ? rounds + 2
								    : 0;
	*VECTOR_PUSH(&ingest->segments) = (struct waiting_segment){ segment, due_round, 0 };
}

static void note_malformed(const struct segment *segment)
{
	struct source *source = segment->source;
	if (source->has_malformed || !segment->counts.malformed)
		return;
	source->has_malformed = true;
	source->first_malformed = segment->first_malformed;
}

void ingest_add(struct ingest *ingest, struct segment *segment, chunk_list *ready)
{
	check_guess(ingest, segment);
	record_counts_add(&ingest->counts, &segment->counts);
	note_malformed(segment);
	count_late_samples(ingest, segment);
	note_last_time(ingest, segment);
	counter_reads_add(ingest->counter_reads, segment);
	take_changes(ingest, segment);
	for (size_t i = 0; i < segment->side_band.count; i++)
		take_side_band(ingest, segment, &segment->side_band.items[i]);
	uint64_t rounds = ingest->counts.of_type[RECORD_FINISHED_ROUND];
	uint64_t held_from = deferred_chains_add(ingest->deferred, segment, rounds);
	start_waiting(ingest, segment);

	const struct waiting_segment *waiting = ingest->segments.items;
	size_t due_count = 0;
	while (due_count < ingest->segments.count && waiting[due_count].due_round <= rounds &&
	       waiting[due_count].segment->last_time < held_from)
		due_count++;
	release_segments(ingest, due_count, ready);
}

struct error *ingest_check_lateness(const struct ingest *ingest)
{
	enum lateness_rule rule = ingest->recording->lateness;
	bool fails = rule == LATENESS_REFUSED
			     ? ingest->late_changes || ingest->late_samples
			     : rule == LATENESS_CHECKED && ingest->may_have_misnamed;
	if (!fails)
		return NULL;
	return error_format("%s: a thread or mapping record comes too late for its samples, which "
			    "would have wrong names%s",
			    ingest->recording->name, advice_text(ADVICE_IGNORE_ROUNDS));
}

static bool ends_with_round(const struct segment *segment)
{
	const struct record_ref *last = NULL;
	for (size_t i = 0; segment->records.items && i < segment->records.count; i++)
		if (!last || segment->records.items[i].offset > last->offset)
			last = &segment->records.items[i];
	return last && segment_record(segment, last)->type == RECORD_FINISHED_ROUND;
}

void ingest_catch_up(struct ingest *ingest, chunk_list *ready)
{
	size_t count = ingest->segments.count;
	if (count && !ingest->waits_for_end && !ingest->recording->events.defer_chains &&
	    ends_with_round(ingest->segments.items[count - 1].segment))
		release_segments(ingest, count, ready);
}

static void report_first_malformed(const struct recording *recording, const struct source *source)
{
	if (!source->has_malformed)
		return;
	struct record_place place = source->first_malformed;
	// A stream counts the bytes that it keeps: unpacked, and without its gaps.
	bool is_shifted =
		recording->is_compressed || (source->type->reads_take_long && source->gaps.count &&
					     source->gaps.first[0].position <= place.position);
	g_autofree char *offset = g_strdup_printf(", at offset %#" PRIx64, place.position);
	warnings_add(recording->run->warnings, WARNING_DAMAGE,
		     "%s: the first malformed record%s: %s (%" PRIu32 ")", source->name,
		     is_shifted ? "" : offset, record_type_name(place.type) ?: "UNKNOWN",
		     place.type);
}

void ingest_finish(struct ingest *ingest, chunk_list *ready)
{
	uint64_t without_start = counter_reads_finish(ingest->counter_reads);
	release_segments(ingest, ingest->segments.count, ready);

	const struct recording *recording = ingest->recording;
	struct warnings *warnings = recording->run->warnings;
	for (size_t i = 0; i < recording->sources->len; i++) {
		const struct source *source = recording->sources->pdata[i];
		gap_log_report(&source->gaps, source->name, warnings);
		report_first_malformed(recording, source);
	}
	record_counts_report(&ingest->counts, recording->name, warnings);
	warnings_count(warnings, WARNING_NOTICE, deferred_chains_missing(ingest->deferred),
		       "%s: samples whose deferred user frames never came", recording->name);
	warnings_count(warnings, WARNING_NOTICE, without_start,
		       "%s: group reads left out, as it lacks the one before", recording->name);
	warnings_count(warnings, WARNING_NOTICE, ingest->late_changes,
		       "%s: thread or mapping records that came too late for some of their samples",
		       recording->name);
	warnings_count(warnings, WARNING_NOTICE, ingest->late_samples,
		       "%s: samples far out of time order, which get no names where their mappings "
		       "have changed since",
		       recording->name);
}

void ingest_begin_peek(struct ingest *ingest)
{
	module_namer_set_provisional(ingest->namer, true);
	thread_names_set_provisional(ingest->names, true);
}

void ingest_end_peek(struct ingest *ingest)
{
	module_namer_set_provisional(ingest->namer, false);
	thread_names_set_provisional(ingest->names, false);
}

// An earlier change may still come, so those that wait go into a copy of the timeline.
void ingest_peek(struct ingest *ingest, chunk_list *ready)
{
	if (ingest->waits_for_end || !ingest->segments.count)
		return;
	struct timeline *timeline = timeline_copy(ingest->timeline);
	changes_sort(ingest->changes.items, ingest->changes.count);
	for (size_t i = 0; i < ingest->changes.count; i++)
		timeline_apply(timeline, &ingest->changes.items[i]);
	for (size_t i = 0; i < ingest->segments.count; i++) {
		const struct waiting_segment *waiting = &ingest->segments.items[i];
		struct segment *segment = waiting->segment;
		if (segment->is_paged_out)
			break;
		struct span span = { segment,
				     snapshot_create(timeline, segment, segment->last_time),
				     waiting->released, segment->records.count };
		cut_into_chunks(&ingest->recording->events, CHUNKS_IN_FILE_ORDER, &span, 1, ready);
		snapshot_unref(span.snapshot);
	}
	timeline_destroy(timeline);
}

void ingest_prune(struct ingest *ingest)
{
	struct thread_names *names = thread_names_create();
	timeline_move(ingest->timeline, names);
	thread_names_destroy(ingest->names);
	ingest->names = names;
}

const struct record_counts *ingest_counts(const struct ingest *ingest)
{
	return &ingest->counts;
}

uint64_t ingest_last_time(const struct ingest *ingest)
{
	return ingest->last_time;
}

bool ingest_command_has_exited(const struct ingest *ingest)
{
	return timeline_command_has_exited(ingest->timeline);
}

uint64_t ingest_lost_samples(const struct ingest *ingest, const struct event *event)
{
	return ingest->lost_by_event[event->index];
}

uint64_t ingest_filtered_samples(const struct ingest *ingest, const struct event *event)
{
	return ingest->filtered_by_event[event->index];
}

uint32_t ingest_thread_name_count(const struct ingest *ingest)
{
	return thread_names_count(ingest->names);
}

const char *ingest_thread_name(const struct ingest *ingest, uint32_t index)
{
	return thread_names_text(ingest->names, index);
}
