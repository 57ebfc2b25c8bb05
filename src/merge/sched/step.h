// A step is what one record says of one thread: that it got a CPU, left it, was woken, and so on.
// Threads: the events are immutable; each worker has a reader of its own.
// Ownership: a step's names last as long as both the ingest and the reader.
#pragma once

#include "base/containers/intern.h"
#include "ingest/chunk.h"
#include "ingest/format/sched_payload.h"
#include "ingest/header/recording.h"

#define UNKNOWN_PID (-1)

struct sched_task {
	int32_t pid, tid;
	const char *name; // Users' text. NULL if unknown.
};

enum step_kind {
	STEP_OUT,
	STEP_IN,	// By the tracepoint, which fires for the thread that left.
	STEP_IN_RECORD, // By a SWITCH record. It may only repeat the other.
	STEP_WAKE,
	STEP_MOVE,
	STEP_FORK,
	STEP_NAME,
	STEP_EXEC,
	STEP_EXIT,
};

struct step {
	uint64_t time;
	struct sched_task task;
	struct sched_task actor; // Who wakes, moves or forks it.
	uint32_t cpu;
	enum step_kind kind;
	int32_t priority; // These three are for STEP_OUT.
	char state;
	bool leaves_cpu_idle;
	uint16_t from_cpu, to_cpu; // For STEP_MOVE.
};

// What stands for a thread in tables. The idle threads, which share the id 0, have one for each
// CPU.
static inline int64_t thread_key(int32_t tid, uint32_t cpu)
{
	return tid ? tid : (int64_t)INT32_MIN - 1 - cpu;
}

// For the key of an idle thread.
static inline uint32_t key_cpu(int64_t key)
{
	return (uint32_t)((int64_t)INT32_MIN - 1 - key);
}

struct sched_events {
	// By event. TRACEPOINT_OTHER for one that is of no use, or would repeat another.
	struct sched_layout *layouts;
	bool has_wakeups, has_migrations, has_runtimes, has_switch_records, has_stacks;
};

// Fails unless every context switch was sampled. `needs_wakeups` asks the same of wake-ups.
struct error *sched_events_find(const struct recording *recording, bool needs_wakeups,
				struct sched_events *ret);
void sched_events_deinit(struct sched_events *events);

// Keeps the names that only records hold.
struct step_reader {
	struct arena arena;
	struct intern_table names;
};

void step_reader_init(struct step_reader *reader);
void step_reader_deinit(struct step_reader *reader);
const char *step_reader_name(struct step_reader *reader, struct bytes name);
// For a record that is no sample. False if it is no step.
bool step_from_record(struct step_reader *reader, const struct chunk_item *item, struct step *ret);
