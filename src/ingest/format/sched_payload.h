// The fields of the scheduler's tracepoints, in the layout of any kernel since 3.2.
// Threads: a layout is immutable. Ownership: it points into its recording, and names into records.
#pragma once

#include "ingest/format/event.h"

enum sched_tracepoint {
	TRACEPOINT_OTHER,
	TRACEPOINT_SWITCH,
	TRACEPOINT_WAKING, // In the waker's context, as it begins to wake the thread.
	TRACEPOINT_WAKEUP, // Once the thread is on a run queue; perhaps in the context of that CPU.
	TRACEPOINT_WAKEUP_NEW,
	TRACEPOINT_MIGRATE,
	TRACEPOINT_RUNTIME,
};

#define SCHED_STATE_BITS 16

// Where one event has its fields. "The thread" is the one that leaves the CPU, is woken or moves.
struct sched_layout {
	enum sched_tracepoint tracepoint;
	const struct trace_fields *fields;
	// Ids are the host's, even where the sample's own are a container's.
	const struct trace_field *flags, *running_tid, *tid, *name;
	const struct trace_field *priority, *state, *next_tid, *next_name, *next_priority;
	const struct trace_field *from_cpu, *to_cpu, *runtime;
	// What each bit of a switch's state means differs between kernels; the format tells.
	char letters[SCHED_STATE_BITS];
	uint32_t letter_bits;
};

// TRACEPOINT_OTHER for any other event, and for one that lacks its fields.
struct sched_layout sched_layout_of(const struct event *event);

// Whether a sample's `raw` holds the fields. All that follows is only for one that does.
static inline bool sched_payload_fits(const struct sched_layout *layout, struct bytes raw)
{
	return layout->tracepoint != TRACEPOINT_OTHER && raw.size >= layout->fields->fixed_size &&
	       trace_data(layout->fields, raw).size;
}

// `field` is an integer of the layout, and one that its tracepoint has.
static inline int64_t sched_integer(const struct trace_field *field, struct bytes raw)
{
	return (int64_t)trace_integer_at(field, raw.data + field->offset);
}

// Users' text, without a NUL. Empty if it lies outside the data.
static inline struct bytes sched_name(const struct trace_field *field, struct bytes raw)
{
	struct bytes name;
	return trace_field_string(field, raw, &name) ? name : (struct bytes){ (const void *)"", 0 };
}

// The state in which a switch leaves its thread, as ps shows it: 'R' if it could run on, 'S' for a
// sleep, 'D' for one that no signal ends, 'I' for an idle kernel thread, 'T' or 't' if it is
// stopped, 'P' if parked, and 'X' or 'Z' if it has ended.
static inline char sched_switch_state(const struct sched_layout *layout, struct bytes raw)
{
	uint32_t bits = (uint32_t)sched_integer(layout->state, raw) & layout->letter_bits;
	if (!bits)
		return 'R';
	// Before Linux 4.14, an idle thread is uninterruptible, with a flag that says "no load".
	if (layout->letters[31 - __builtin_clz(bits)] == 'N')
		return 'I';
	return layout->letters[__builtin_ctz(bits)];
}

static inline bool sched_state_has_ended(char state)
{
	return state == 'X' || state == 'Z';
}

// In what the tracepoint fired. Outside a thread's own code, the sample's thread was only
// interrupted.
enum sched_context {
	CONTEXT_THREAD,
	CONTEXT_SOFTIRQ,
	CONTEXT_HARDIRQ, // Or an NMI.
};

static inline enum sched_context sched_context_of(const struct sched_layout *layout,
						  struct bytes raw)
{
	enum {
		HARDIRQ = 0x08,
		SOFTIRQ = 0x10,
		NMI = 0x40
	};
	int64_t flags = sched_integer(layout->flags, raw);
	if (flags & (HARDIRQ | NMI))
		return CONTEXT_HARDIRQ;
	return flags & SOFTIRQ ? CONTEXT_SOFTIRQ : CONTEXT_THREAD;
}
