// What the parts of the matcher share: lane.c makes marks and summaries, join.c pairs what is left
// of them, and replay.c reads the log.
#pragma once

#include <pthread.h>

#include "merge/spans/losses.h"
#include "merge/spans/matcher.h"

enum mark_kind {
	MARK_PAIRED, // It was an enter or an exit, and is in no summary.
	MARK_ENTER,
	MARK_EXIT,
	MARK_THREAD_START,
	MARK_THREAD_END,
	MARK_EXEC,
	// These have a CPU in place of a thread, and losses have their count as the key.
	MARK_SAMPLE,
	MARK_DATED_LOSS,
	MARK_CPU_OF_ID,	 // The key is an id of an event.
	MARK_TOTAL_LOSS, // It knows no CPU, and has such an id in place of the time.
};

struct mark {
	uint64_t time, key;
	int32_t thread; // The idle threads, which share the id 0, have one below 0 for each CPU.
	int32_t pid;
	uint32_t number;
	uint32_t kind;
};

// The marks follow it.
struct summary_head {
	struct span_lane *lane;
	uint64_t first_time, last_time; // Of the chunk's samples; UINT64_MAX and 0 without any.
	bool is_damaged;
};

// A span whose exit has not come.
struct open_span {
	struct mark enter;
	struct span_lane *lane;
	uint64_t end; // That of its thread, or 0.
};

// One that has got an exit, which may be another's.
struct held_span {
	struct span_lane *lane;
	struct moment span;
};

struct recent_samples {
	uint64_t times[2]; // The later one last.
	size_t count;	   // Since the last that has a mark, and with that one.
};

struct span_lane {
	struct span_matcher *matcher;
	struct moment_writer *own;
	struct moment_writer *joined; // Only the join writes to it.

	// Of the chunk at hand.
	struct summary_head head;
	VECTOR(struct mark) marks;
	VECTOR(uint32_t) earlier; // For each mark, its thread's last unpaired one before it.
	VECTOR(struct recent_samples) by_cpu;
	VECTOR(uint32_t) busy_cpus;
};

struct span_matcher {
	const struct event_list *events;
	enum span_nesting nesting;
	struct moment_log *log;
	pthread_mutex_t lock; // Guards `lanes`.
	GPtrArray *lanes;

	// The join's.
	GHashTable *stacks;	// By thread: a GArray of struct open_span, the innermost last.
	GHashTable *held;	// By thread: a GArray of struct held_span.
	GHashTable *exec_times; // By pid: that of its last exec, on the heap.
	VECTOR(struct open_span) cut_short; // By the end of their thread.
	struct losses losses;
	uint64_t first_time, last_time; // Of the samples.
	uint64_t dropped;		// Spans that cannot have had the exit that came next.
};

void span_lane_destroy(struct span_lane *lane);

static inline bool marks_have_one_key(const struct mark *enter, const struct mark *exit)
{
	return enter->key == exit->key || exit->key == ANY_SPAN_KEY;
}

static inline struct moment span_between(const struct mark *enter, const struct mark *exit)
{
	return (struct moment){ enter->time, exit->time - enter->time,
				enter->number + exit->number };
}

static inline void log_span(struct moment_writer *writer, const struct mark *enter,
			    const struct mark *exit)
{
	if (enter->number != UNCOUNTED_SPAN)
		moment_writer_add(writer, span_between(enter, exit));
}
