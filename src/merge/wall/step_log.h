// Wall-clock time cuts the life of each thread into *stretches*, each in one state:
//
//     chunk, in time order ─► steps ─► log, by thread ─► replay ─► stretches ─► entries
//                         └─► places ─► merge ─────────────┘
//
// Workers do what is costly: they unwind each sample to a *place*, which is an entry of their
// histogram, and leave a *step* of a few bytes. Steps wait in a log that overflows to disk, because
// a loss of records may be reported long after the steps that it puts in doubt. The log is dealt
// out by thread, so its partitions are replayed in parallel.
// Threads: see the fields. Ownership: the aggregation's.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/buffer.h"
#include "base/containers/intern.h"
#include "base/scope.h"
#include "merge/spans/loss_notes.h"
#include "profile/profile.h"

enum step_kind {
	STEP_SAMPLE,
	STEP_SWITCH_IN,
	STEP_SWITCH_OUT, // It follows one of the next four, which have the stack.
	STEP_PREEMPTED,
	STEP_SLEEPS,
	STEP_SLEEPS_DEEPLY,
	STEP_LAST_SWITCH,
	// The place is the waker's.
	STEP_WOKEN_BY_THREAD,
	STEP_WOKEN_BY_SOFTIRQ,
	STEP_WOKEN_BY_HARDIRQ,
	STEP_FORK,
	STEP_FOUND, // By perf, when the recording began.
	STEP_RENAMED,
	STEP_EXEC,
	STEP_EXIT,
	// In a container with ids of its own, a waking names its thread by the host's id. This has
	// that id for its place. It goes no further than the join.
	STEP_HOST_ID,
};

static inline bool step_kind_is_waking(uint32_t kind)
{
	return kind >= STEP_WOKEN_BY_THREAD && kind <= STEP_WOKEN_BY_HARDIRQ;
}

#define NO_PLACE UINT32_MAX

struct step {
	uint64_t time;
	int32_t tid; // Negated for another shard's thread. Only those above 0 are logged.
	uint32_t place;
	uint32_t cpu;
	uint32_t kind;
};

// The `event` of a place that is no sample's. It has only the thread's name and ids.
#define NO_SAMPLE UINT32_MAX
// The same, where it stands for a sample whose fields the filter does not admit.
#define OUTSIDE_SAMPLE (NO_SAMPLE - 1)
// Added to the `comm` of a place if that is a number in `names`, and not one of the ingest's.
#define NAMED_BY_RECORD (UINT32_C(1) << 31)

// A chunk's summary is this, its steps, and its notes of losses.
struct steps_head {
	size_t step_count, note_count;
	bool is_damaged, is_cpu_wide;
};

// A step or a note of a peek, whose chunks come in no order.
struct loose_step {
	uint64_t time, position; // Of its record.
	bool is_note;
	union {
		struct step step;
		struct loss_note note;
	};
};

#define STEP_PARTITIONS 64
#define LATEST_STEP_SLOTS 256

struct step_log {
	atomic_uint place_count; // Workers take numbers from it. It orders nothing.

	pthread_mutex_t lock; // Guards the next three while workers run.
	struct intern_table names;
	struct arena arena;
	GHashTable *exec_times; // By pid: that of its last exec, in the arena.

	// Only the join writes the rest, one summary at a time.
	const struct step_log *earlier; // Its steps come first. May be NULL.
	struct moment_log *steps;
	struct moment_writer *partitions[STEP_PARTITIONS];
	struct losses losses;
	GHashTable *tids;		// By the host's id. Empty if those are the same.
	uint64_t first_time, last_time; // UINT64_MAX and 0 without any step.
	bool is_cpu_wide;
	// By tid, in all shards. Where threads share a slot, the later one hides the other.
	struct latest_step {
		uint64_t time;
		uint32_t kind;
	} latest[LATEST_STEP_SLOTS];
};

struct step_log *step_log_create(void);
void step_log_destroy(struct step_log *log);
DEFINE_SCOPED(struct step_log, step_log_destroy)

// Any worker may. The first gives the `comm` of a place.
uint32_t step_log_name(struct step_log *log, const char *name);
void step_log_note_exec(struct step_log *log, int32_t pid, uint64_t time);
// In the order of the chunks.
void step_log_join(struct step_log *log, const struct buffer *summary);

// The rest is for while the pipeline stands. The log can go on afterwards.
void step_log_flush(struct step_log *log);
// A flushed log that goes on from `log` with these steps, which it sorts. It borrows `log`, which
// keeps the names and stays as it is.
struct step_log *step_log_continue(const struct step_log *log, struct loose_step *steps,
				   size_t count);
// Returns how many steps the block has for that partition. They have no CPU.
size_t step_log_read(const struct step_log *log, size_t partition, size_t block,
		     struct step ret[MOMENTS_PER_BLOCK]);
// Whether a thread would have taken another step soon, had the recording gone on: one that is
// preempted, or one that runs while a clock `is_sampled`.
bool step_log_ends_busy(const struct step_log *log, bool is_sampled);
// 0 if there was none.
uint64_t step_log_last_exec(const struct step_log *log, int32_t pid);
