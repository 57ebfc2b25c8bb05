#include "merge/sched/thread.h"

bool rules_admit_task(const struct sched_rules *rules, const struct sched_task *task)
{
	const struct filter *filter = rules->filter;
	return !filter || (filter_admits_number(filter, FILTER_PID, task->pid) &&
			   filter_admits_number(filter, FILTER_TID, task->tid));
}

static bool admits_cpu(const struct sched_rules *rules, uint32_t cpu)
{
	return !rules->filter || filter_admits_number(rules->filter, FILTER_CPU, cpu);
}

bool rules_admit_step(const struct sched_rules *rules, const struct step *step)
{
	return step->time >= rules->window.first && step->time <= rules->window.last &&
	       admits_cpu(rules, step->cpu);
}

// Unknown unless both ends were seen, and nothing between them can be missing.
static inline uint64_t measure(const struct sched_rules *rules, uint64_t start, uint64_t end)
{
	if (start <= rules->doubtful_until || end < start ||
	    (rules->losses.count && loss_list_touches(rules->losses, start, end)))
		return UNKNOWN_TIME;
	return end - start;
}

static inline uint64_t measure_wait(const struct sched_rules *rules, uint64_t start, uint64_t end)
{
	return rules->lacks_cpus ? UNKNOWN_TIME : measure(rules, start, end);
}

static inline uint64_t known_part(uint64_t length)
{
	return length == UNKNOWN_TIME ? 0 : length;
}

static inline void stats_add(struct time_stats *sum, const struct time_stats *more)
{
	if (!more->count)
		return;
	if (!sum->count || more->longest > sum->longest ||
	    (more->longest == sum->longest && more->longest_start < sum->longest_start)) {
		sum->longest = more->longest;
		sum->longest_start = more->longest_start;
	}
	sum->shortest = sum->count ? MIN(sum->shortest, more->shortest) : more->shortest;
	sum->count += more->count;
	sum->total += more->total;
	sum->squares += more->squares;
}

static inline void stats_note(struct time_stats *stats, uint64_t start, uint64_t length)
{
	if (length != UNKNOWN_TIME)
		stats_add(stats, &(struct time_stats){ 1, length, length, length, start,
						       (unsigned __int128)length * length });
}

void thread_totals_add(struct thread_totals *sum, const struct thread_totals *more)
{
	stats_add(&sum->runs, &more->runs);
	stats_add(&sum->delays, &more->delays);
	sum->switches += more->switches;
	sum->unknown_delays += more->unknown_delays;
	sum->migrations += more->migrations;
	sum->on_cpu += more->on_cpu;
	sum->charged += more->charged;
	sum->asleep += more->asleep;
	sum->uninterruptible += more->uninterruptible;
	sum->preempted += more->preempted;
}

static bool is_on_cpu(const struct thread_clock *clock, uint32_t cpu)
{
	return clock->running_since && (clock->cpu == cpu || clock->cpu == NO_CPU || cpu == NO_CPU);
}

static void switch_in(struct sched_thread *thread, const struct sched_rules *rules,
		      const struct step *step)
{
	struct thread_clock *clock = &thread->clock;
	if (step->kind == STEP_IN_RECORD && is_on_cpu(clock, step->cpu))
		return;
	if (clock->running_since) { // It has left unseen.
		thread_conclude(thread, rules);
		*clock = (struct thread_clock){ 0 };
	}
	clock->running_since = clock->uncounted_since = step->time;
	clock->cpu = step->cpu;
}

// One that is running or preempted may be woken too, if it was about to sleep. That starts no wait.
static void wake(struct thread_clock *clock, const struct step *step)
{
	if (clock->running_since || (clock->ready_at && !clock->was_woken))
		return;
	clock->ready_at = step->time;
	clock->was_woken = true;
}

static void count_time_on_cpu(struct sched_thread *thread, const struct sched_rules *rules,
			      uint64_t until, uint32_t cpu)
{
	if (admits_cpu(rules, cpu))
		thread->totals.on_cpu +=
			known_part(measure(rules, thread->clock.uncounted_since, until));
	thread->clock.uncounted_since = until;
}

void thread_take_step(struct sched_thread *thread, const struct sched_rules *rules,
		      const struct step *step)
{
	struct thread_clock *clock = &thread->clock;
	switch (step->kind) {
	case STEP_IN:
	case STEP_IN_RECORD:
		switch_in(thread, rules, step);
		break;
	case STEP_WAKE:
		wake(clock, step);
		break;
	case STEP_MOVE:
		clock->moved_at = step->time;
		thread->totals.migrations += rules_admit_step(rules, step);
		break;
	case STEP_EXIT:
		count_time_on_cpu(thread, rules, step->time, clock->cpu);
		break;
	default:
		if (step->kind == STEP_FORK)
			thread->parent = step->actor.tid;
		if (step->kind == STEP_EXEC && !clock->uncounted_since)
			clock->uncounted_since = step->time;
		task_update(&thread->task, &step->task);
		thread->is_recorded = true;
	}
}

static inline struct stay measure_stay(const struct thread_clock *clock,
				       const struct sched_rules *rules, const struct step *step)
{
	uint64_t start = is_on_cpu(clock, step->cpu) ? clock->running_since : 0;
	struct stay stay = {
		.end = MIN(step->time, rules->window.last),
		.wait = measure_wait(rules, clock->left_at, start),
		.delay = measure_wait(rules, clock->ready_at, start),
	};
	if (measure(rules, start, step->time) == UNKNOWN_TIME)
		stay.run = UNKNOWN_TIME;
	else
		stay.run = stay.end - MIN(stay.end, MAX(start, rules->window.first));
	if (stay.delay == UNKNOWN_TIME)
		stay.delay_before_move = UNKNOWN_TIME;
	else if (clock->moved_at > clock->ready_at && clock->moved_at < start)
		stay.delay_before_move = clock->moved_at - clock->ready_at;
	return stay;
}

static bool stay_counts(const struct sched_thread *thread, const struct sched_rules *rules,
			const struct step *step)
{
	uint64_t start =
		is_on_cpu(&thread->clock, step->cpu) ? thread->clock.running_since : step->time;
	return step->time >= rules->window.first && start <= rules->window.last &&
	       admits_cpu(rules, step->cpu) && rules_admit_task(rules, &thread->task) &&
	       (!rules->priorities || range_set_holds(rules->priorities, (uint64_t)step->priority));
}

static void count_stay(struct sched_thread *thread, const struct stay *stay)
{
	struct thread_totals *totals = &thread->totals;
	const struct thread_clock *clock = &thread->clock;
	totals->switches++;
	stats_note(&totals->runs, clock->running_since, stay->run);
	stats_note(&totals->delays, clock->ready_at, stay->delay);
	totals->unknown_delays += clock->left_at && stay->delay == UNKNOWN_TIME;
	uint64_t *of_its_kind = clock->left_as == 'R'	? &totals->preempted
				: clock->left_as == 'D' ? &totals->uninterruptible
							: &totals->asleep;
	*of_its_kind += known_part(stay->wait);
}

struct thread_clock clock_after_switch(const struct step *step)
{
	return (struct thread_clock){
		.left_at = step->time,
		.ready_at = step->state == 'R' ? step->time : 0,
		.left_as = step->state,
	};
}

bool thread_switch_out(struct sched_thread *thread, const struct sched_rules *rules,
		       const struct step *step, struct stay *ret)
{
	task_update(&thread->task, &step->task);
	thread->is_recorded = true;
	if (!thread->clock.left_at && !thread->clock.running_since)
		thread->first_left_at = step->time;
	bool counts = stay_counts(thread, rules, step);
	if (counts) {
		*ret = measure_stay(&thread->clock, rules, step);
		count_stay(thread, ret);
		count_time_on_cpu(thread, rules, step->time, step->cpu);
	}
	thread->clock = clock_after_switch(step);
	return counts;
}

void thread_conclude(struct sched_thread *thread, const struct sched_rules *rules)
{
	const struct thread_clock *clock = &thread->clock;
	const struct step arrival = { clock->running_since, .cpu = clock->cpu };
	if (thread->is_recorded && rules_admit_step(rules, &arrival) &&
	    rules_admit_task(rules, &thread->task))
		stats_note(&thread->totals.delays, clock->ready_at,
			   measure_wait(rules, clock->ready_at, clock->running_since));
}
