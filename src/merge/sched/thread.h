// One thread under the scheduler: where it stands, what its times add up to, and the rule by which
// a step changes both.
//
//     left a CPU         woken           got a CPU             left it
//         |                |---- delay ------|                    |
//         |------------ wait ----------------|------- run --------|
//
// A thread that was preempted needs no waking, so all of its wait is delay.
#pragma once

#include "base/run/filter.h"
#include "merge/sched/step.h"
#include "merge/spans/losses.h"

#define UNKNOWN_TIME UINT64_MAX

// Where it stands. A STEP_OUT sets all of it anew. A time of 0 is one that was not seen.
struct thread_clock {
	uint64_t left_at, ready_at, moved_at, running_since;
	uint64_t uncounted_since; // It is on a CPU, and from then on that is not in `on_cpu`.
	uint32_t cpu;
	char left_as; // See sched_switch_state().
	bool was_woken;
};

// Lengths of time, summed up.
struct time_stats {
	uint64_t count, total, shortest, longest;
	uint64_t longest_start; // The earliest, of several.
	unsigned __int128 squares;
};

struct thread_totals {
	struct time_stats runs, delays;
	uint64_t switches, migrations;
	uint64_t unknown_delays; // Of waits that began within the recording.
	uint64_t on_cpu;  // From its switches. Unlike `runs`, with the first and the last stretch.
	uint64_t charged; // The same by the kernel's account, in sched_stat_runtime.
	uint64_t asleep, uninterruptible, preempted;
};

struct sched_thread {
	int64_t key;
	struct sched_task task;
	int32_t parent;
	// Else it only came up in the events of others, and its own may be missing.
	bool is_recorded;
	uint64_t first_left_at; // Only if it was on a CPU when the recording began.
	struct thread_clock clock;
	struct thread_totals totals;
};

// What counts, and what cannot be trusted.
struct sched_rules {
	const struct filter *filter;	    // Of threads and CPUs. NULL if it admits all.
	const struct range_set *priorities; // NULL for all.
	struct time_range window;
	struct loss_list losses;
	uint64_t doubtful_until; // Records may be missing at any time up to this.
	bool lacks_cpus;	 // Between two of its runs, a thread may have had one that was not
				 // recorded.
};

// A stay on a CPU, and the wait before it. Any length may be UNKNOWN_TIME.
struct stay {
	uint64_t end; // Within the window.
	uint64_t wait, delay, run;
	uint64_t delay_before_move;
};

bool rules_admit_task(const struct sched_rules *rules, const struct sched_task *task);
// Whether the step's time and CPU count.
bool rules_admit_step(const struct sched_rules *rules, const struct step *step);

// Any step but STEP_OUT.
void thread_take_step(struct sched_thread *thread, const struct sched_rules *rules,
		      const struct step *step);
// False if the stay that this STEP_OUT ends does not count.
bool thread_switch_out(struct sched_thread *thread, const struct sched_rules *rules,
		       const struct step *step, struct stay *ret);
// The clock that such a step leaves, whatever came before.
struct thread_clock clock_after_switch(const struct step *step);
// Counts the delay before a stay whose end the recording lacks.
void thread_conclude(struct sched_thread *thread, const struct sched_rules *rules);

// Takes over what `newer` knows.
static inline void task_update(struct sched_task *task, const struct sched_task *newer)
{
	task->pid = newer->pid == UNKNOWN_PID ? task->pid : newer->pid;
	task->name = newer->name ?: task->name;
}

void thread_totals_add(struct thread_totals *sum, const struct thread_totals *more);
