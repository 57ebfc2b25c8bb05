// The events of a recording, and which of them a record belongs to.
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/vector.h"
#include "ingest/format/record.h"
#include "ingest/format/trace_fields.h"

#define MOST_EVENTS 65535
#define MOST_EVENT_IDS (1 << 24)

// What <linux/perf_event.h> may lack.
#define BRANCH_SAMPLE_COUNTERS (1 << 19)
#define FORMAT_LOST (1 << 4)

enum format_verdict {
	FORMAT_UNTRIED,
	FORMAT_UNUSABLE,
	FORMAT_FIELDS_ONLY, // Its own way of printing them is not safe.
	FORMAT_SOUND,
};

// How the kernel describes a tracepoint's fields.
struct trace_format {
	const char *system, *name;
	struct bytes text;
	uint32_t id;
	enum format_verdict verdict; // Guarded by the lock in tracepoints.c.
	struct trace_fields fields;
};

// Offsets in the record of a plain sample; 0 for a field that it lacks. See plain_sample.h.
struct plain_layout {
	uint8_t ip, thread, time, addr, cpu, period;
	uint8_t size; // Up to the raw data or chain. 0 if the event's samples are not plain.
	uint8_t tail; // The size of PERF_SAMPLE_DATA_SRC after a chain or a stack copy, or 0.
	uint8_t before_copy; // Up to the chain's length, if only registers and a stack copy follow.
};

struct event {
	uint32_t index;
	char *name;
	struct perf_event_attr attr; // The part that we know, with zeros for what is missing.
	struct bytes raw_attr;	     // As recorded, at its own size.
	VECTOR(uint64_t) ids;
	uint32_t leader;		   // The first event of its group, or itself.
	char *group_name;		   // On the leader of a group, else NULL.
	struct trace_format *trace_format; // Of a tracepoint, if the recording has it.
	bool watches_cpus; // It is known to have an id for each of some CPUs, and for no thread.

	// Worked out from the attr, for the decoder.
	uint32_t user_register_count, interrupt_register_count;
	uint32_t trailer_size; // Of the sample_id fields that end its other records.
	struct plain_layout plain;
	bool has_branch_counters;
	bool has_unknown_fields; // Of a later kernel. They may lie anywhere in a sample.
	// It is that of `perf record --off-cpu`: a sample stands for sleeps, and weighs their
	// length.
	bool is_off_cpu_time;
};

struct event_list {
	VECTOR(struct event) all;
	GHashTable *index_by_id;
	// Where a record's id is, in words from the start of a sample and from the end of any other
	// record; -1 if there is none.
	int sample_id_word, trailer_id_word;
	bool defer_chains;   // Some event may write the user part of a chain later.
	bool have_times;     // Every kernel record has a timestamp.
	bool write_backward; // Some event's buffers were written out at once, newest record first.
	bool read_counters;  // Some event has PERF_SAMPLE_READ.
	bool have_off_cpu_time;
	bool have_chains; // Some event has PERF_SAMPLE_CALLCHAIN.
};

// `attr` must outlive the list.
struct error *event_list_add(struct event_list *events, struct bytes attr, struct bytes ids);
struct error *event_list_add_ids(struct event_list *events, uint32_t index, struct bytes ids);
// Call once all events have been added and grouped. Makes up the names that are still missing.
struct error *event_list_finish(struct event_list *events);
void event_list_deinit(struct event_list *events);

// NULL if the id is unknown.
struct event *event_with_id(const struct event_list *events, uint64_t id);
// The id that a kernel record carries; 0 if it has none, or if there is only one event.
uint64_t event_id_of_record(const struct event_list *events, const struct record *record);

// The same for a sample.
static inline uint64_t event_id_of_sample(const struct event_list *events,
					  const struct record *sample)
{
	size_t word = (size_t)events->sample_id_word;
	bool has_id = events->all.count > 1 && events->sample_id_word >= 0 &&
		      sample->size >= sizeof(*sample) + 8 * (word + 1);
	return has_id ? ((const unaligned_u64 *)sample->body)[word] : 0;
}

// Records that perf made up have id 0, and the layout of the first event.
static inline const struct event *event_for_id(const struct event_list *events, uint64_t id)
{
	return id ? event_with_id(events, id) : &events->all.items[0];
}

// The event whose layout a kernel record has; NULL if its id is unknown.
static inline const struct event *event_of_record(const struct event_list *events,
						  const struct record *record)
{
	return event_for_id(events, event_id_of_record(events, record));
}

// NULL if every occurrence was sampled. Else the reason, to be put behind the statement of the
// problem.
const char *why_event_skips(const struct event *event);

// How many of `fields` a sample_type or read_format has, where each takes one word.
static inline size_t words_in(uint64_t format, uint64_t fields)
{
	return (size_t)__builtin_popcountll(format & fields);
}

static inline bool event_has(const struct event *event, uint64_t sample_fields)
{
	return (event->attr.sample_type & sample_fields) == sample_fields;
}

static inline bool event_has_stack_copies(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
}

static inline bool event_list_has_switch_records(const struct event_list *events)
{
	for (size_t i = 0; i < events->all.count; i++)
		if (events->all.items[i].attr.context_switch)
			return true;
	return false;
}

// Its branch stack holds the calls in progress, not the last branches.
static inline bool event_has_call_branches(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_BRANCH_STACK) &&
	       event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

static inline bool event_has_last_branches(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_BRANCH_STACK) && !event_has_call_branches(event);
}

// Newer versions of perf leave the usual fields of such a sample blank.
static inline bool event_has_sleep_in_raw(const struct event *event)
{
	return event->is_off_cpu_time && event_has(event, PERF_SAMPLE_RAW);
}

static inline bool event_has_stacks(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_CALLCHAIN) || event_has_call_branches(event) ||
	       event_has_stack_copies(event) || event->is_off_cpu_time;
}

// NULL unless it is a tracepoint whose samples hold fields, and the recording describes them.
static inline const struct trace_fields *event_trace_fields(const struct event *event)
{
	const struct trace_format *format = event->trace_format;
	return format && format->fields.count && event_has(event, PERF_SAMPLE_RAW) ? &format->fields
										   : NULL;
}

static inline bool event_is_dummy(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}
