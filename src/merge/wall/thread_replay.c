#include "merge/wall/thread_replay.h"

// A waker may get to a thread that has decided to sleep, before that has left its CPU.
#define MOST_NS_FROM_WAKING_TO_SWITCH 50000

struct thread {
	int32_t tid;
	bool is_alive, has_ended; // Neither, until its first step.
	bool awaits_switch_out;
	bool is_as_found; // No record has told of it since the recording began, and none was lost.
	enum thread_state state;
	uint64_t since;
	uint64_t woken_running_at; // Since it last got a CPU, or 0.
	bool was_woken_early;	   // Before the sleep that it is in.
	// Places.
	const struct profile_entry *self;   // Only its labels count, and it is never NULL.
	const struct profile_entry *sample; // The latest under this name.
	const struct profile_entry *wait;   // Where it left its CPU, until it is seen on one.
};

struct follower {
	const struct thread_replay *replay;
	struct stretch_table *out;
	struct hash_index index;
	VECTOR(struct thread) threads;
	int32_t wanted;
};

static bool is_wanted(const void *context, uint32_t item)
{
	const struct follower *follower = context;
	return follower->threads.items[item].tid == follower->wanted;
}

// NULL if it is new, unless it `adds` it.
static struct thread *find_thread(struct follower *follower, int32_t tid, bool adds)
{
	follower->wanted = tid;
	uint32_t hash = hash_u64((uint64_t)tid);
	uint32_t item = hash_index_find(&follower->index, hash, is_wanted, follower);
	if (item != HASH_INDEX_ABSENT)
		return &follower->threads.items[item];
	if (!adds)
		return NULL;
	*VECTOR_PUSH(&follower->threads) = (struct thread){ .tid = tid };
	return &follower->threads.items[hash_index_add(&follower->index, hash)];
}

// The place of its time so far, or NULL. A sample stands for all the time that its thread runs
// until the next one: so running time is as exact as the switches, however short the bursts.
static const struct profile_entry *place_of(const struct follower *follower,
					    const struct thread *thread)
{
	if (thread->state == STATE_UNKNOWN && !follower->replay->wants_only_waits)
		return NULL;
	return thread->state == STATE_RUNNING ? thread->sample : thread->wait;
}

static void add_stretch(const struct follower *follower, struct thread *thread, uint64_t end,
			struct stretch_key key)
{
	if (end <= thread->since)
		return;
	if (!thread_state_is_blocked(thread->state) || !follower->replay->names_wakers)
		key = (struct stretch_key){ 0 };
	key.state = thread->state;
	key.has_stack = place_of(follower, thread);
	key.place = place_of(follower, thread) ?: thread->self;
	if (key.state != STATE_RUNNING || !follower->replay->wants_only_waits)
		stretch_table_add(follower->out, key, thread->since, end);
	thread->since = end;
}

static const struct stretch_key unseen = { .waker_kind = WOKEN_UNSEEN };

static void lose_track(struct thread *thread)
{
	thread->state = STATE_UNKNOWN;
	thread->awaits_switch_out = thread->was_woken_early = false;
}

// For a sleep without a wake-up so far. Only a recording of all CPUs would have seen every one.
static void doubt_sleep(const struct follower *follower, struct thread *thread)
{
	if (!follower->replay->log->is_cpu_wide)
		thread->state = thread_state_unsplit(thread->state);
}

// What it did is known up to the first loss. From there it may have done anything.
static void heed_losses(const struct follower *follower, struct thread *thread, uint64_t until)
{
	const struct loss *loss = loss_list_first(follower->replay->losses, thread->since, until);
	if (!loss)
		return;
	thread->is_as_found = false;
	if (follower->replay->wants_only_waits && thread->wait) {
		thread->state = STATE_UNKNOWN;
		return;
	}
	doubt_sleep(follower, thread);
	add_stretch(follower, thread, loss->after, unseen);
	lose_track(thread);
}

static void get_cpu(struct thread *thread)
{
	thread->state = STATE_RUNNING;
	thread->wait = NULL;
	thread->is_as_found = false;
}

// For a step that only a thread on a CPU can take.
static void run_until(const struct follower *follower, struct thread *thread, uint64_t time)
{
	if (thread->is_as_found) // Or a record would have switched it in.
		thread->state = STATE_RUNNING;
	if (thread->state != STATE_RUNNING)
		lose_track(thread);
	add_stretch(follower, thread, time, unseen);
	get_cpu(thread);
}

static void switch_in(const struct follower *follower, struct thread *thread, uint64_t time)
{
	if (thread->state == STATE_RUNNING)
		lose_track(thread);
	// Only a recording of all CPUs would have seen a later waker.
	if (thread->was_woken_early && follower->replay->log->is_cpu_wide)
		thread->state = STATE_RUNNABLE;
	thread->state = thread_state_unsplit(thread->state);
	add_stretch(follower, thread, time, unseen);
	get_cpu(thread);
	thread->awaits_switch_out = thread->was_woken_early = false;
	thread->woken_running_at = 0;
}

static void leave_cpu(const struct follower *follower, struct thread *thread,
		      const struct step *step, const struct profile_entry *place)
{
	run_until(follower, thread, step->time);
	thread->wait = place;
	thread->state = step->kind == STEP_PREEMPTED ? STATE_RUNNABLE
			: step->kind == STEP_SLEEPS  ? STATE_SLEEPING
						     : STATE_UNINTERRUPTIBLE;
	if (follower->replay->lacks_cpus)
		thread->state = STATE_UNKNOWN;
	thread->awaits_switch_out = true;
	thread->was_woken_early =
		thread->woken_running_at &&
		step->time - thread->woken_running_at <= MOST_NS_FROM_WAKING_TO_SWITCH;
}

static void switch_out(const struct follower *follower, struct thread *thread, uint64_t time)
{
	if (!thread->awaits_switch_out) { // No sample tells why.
		run_until(follower, thread, time);
		lose_track(thread);
	}
	thread->awaits_switch_out = false;
}

static void wake(const struct follower *follower, struct thread *thread, const struct step *step,
		 const struct profile_entry *waker)
{
	if (thread->state == STATE_RUNNING)
		thread->woken_running_at = step->time;
	// One whose state is unknown may be on a CPU, and only about to sleep.
	if (!thread_state_is_blocked(thread->state))
		return;
	const struct stretch_key woken = {
		.waker = waker,
		.waker_kind = step->kind == STEP_WOKEN_BY_THREAD    ? WOKEN_BY_THREAD
			      : step->kind == STEP_WOKEN_BY_SOFTIRQ ? WOKEN_BY_SOFTIRQ
								    : WOKEN_BY_HARDIRQ,
	};
	add_stretch(follower, thread, step->time, waker ? woken : unseen);
	thread->state = STATE_RUNNABLE;
}

static void end_life(const struct follower *follower, struct thread *thread, uint64_t time)
{
	run_until(follower, thread, time);
	*thread = (struct thread){ thread->tid, .has_ended = true };
}

static void take_step(const struct follower *follower, struct thread *thread,
		      const struct step *step, const struct profile_entry *place)
{
	if (step->kind == STEP_SWITCH_IN || step->kind == STEP_SWITCH_OUT)
		thread->self = place;
	switch (step->kind) {
	case STEP_SAMPLE:
		thread->sample = thread->sample ?: place;
		run_until(follower, thread, step->time);
		thread->sample = place;
		break;
	case STEP_SWITCH_IN:
		switch_in(follower, thread, step->time);
		break;
	case STEP_SWITCH_OUT:
		switch_out(follower, thread, step->time);
		break;
	case STEP_PREEMPTED:
	case STEP_SLEEPS:
	case STEP_SLEEPS_DEEPLY:
		leave_cpu(follower, thread, step, place);
		break;
	case STEP_WOKEN_BY_THREAD:
	case STEP_WOKEN_BY_SOFTIRQ:
	case STEP_WOKEN_BY_HARDIRQ:
		wake(follower, thread, step, place);
		break;
	case STEP_RENAMED: // Perhaps by another thread.
	case STEP_EXEC:
		if (step->kind == STEP_EXEC || thread->state == STATE_RUNNING)
			run_until(follower, thread, step->time);
		thread->self = place;
		thread->sample = NULL;
		break;
	case STEP_LAST_SWITCH:
	case STEP_EXIT:
		end_life(follower, thread, step->time);
		break;
	}
}

// A thread is switched once more after its exit, and its id may pass to another.
static void begin_life(const struct follower *follower, struct thread *thread,
		       const struct step *step, const struct profile_entry *place)
{
	uint64_t start = follower->replay->watched.proven.first;
	bool is_born = step->kind == STEP_FORK || step->kind == STEP_EXEC;
	if (thread->has_ended && !is_born)
		return;
	*thread = (struct thread){
		.tid = thread->tid,
		.is_alive = true,
		.is_as_found = step->kind == STEP_FOUND,
		.state = step->kind == STEP_FORK ? STATE_RUNNABLE : STATE_UNKNOWN,
		.since = MAX(step->time, start),
		.self = place,
	};
	if (step->kind == STEP_FOUND) {
		thread->since = follower->replay->watched.estimated.first;
		add_stretch(follower, thread, start, unseen);
	}
}

static void follow(struct follower *follower, const struct step *step)
{
	const struct profile_entry *place =
		step->place == NO_PLACE ? NULL : follower->replay->places[step->place];
	// A thread outside the recording is only ever woken.
	bool is_waking = step_kind_is_waking(step->kind);
	struct thread *thread = find_thread(follower, step->tid, !is_waking);
	if (!thread)
		return;
	if (!is_waking && (!thread->is_alive || step->kind == STEP_FORK))
		begin_life(follower, thread, step, place);
	if (!thread->is_alive)
		return;
	heed_losses(follower, thread, step->time);
	take_step(follower, thread, step, place);
}

static void follow_log(struct follower *follower, const struct step_log *log, size_t partition)
{
	for (size_t block = 0; log && block < moment_log_block_count(log->steps); block++) {
		struct step steps[MOMENTS_PER_BLOCK];
		size_t count = step_log_read(log, partition, block, steps);
		for (size_t i = 0; i < count; i++)
			follow(follower, &steps[i]);
	}
}

// A thread that calls exec goes on under the id of the main one, and no record ends its own.
static bool has_changed_id(const struct step_log *log, const struct thread *thread)
{
	return thread->self->labels.pid != thread->tid &&
	       step_log_last_exec(log, thread->self->labels.pid) > thread->since;
}

// Returns whether it may still be blocked.
static bool finish(const struct follower *follower, struct thread *thread)
{
	const struct thread_replay *replay = follower->replay;
	if (!thread->is_alive || has_changed_id(replay->log, thread))
		return false;
	// One that could run would have left records.
	bool could_run = thread->state == STATE_RUNNING || thread->state == STATE_RUNNABLE;
	uint64_t end = could_run ? replay->last_time : replay->watched.estimated.last;
	heed_losses(follower, thread, end);
	if (end > replay->watched.proven.last)
		thread->state = thread_state_unmeasured(thread->state);
	doubt_sleep(follower, thread);
	add_stretch(follower, thread, end, (struct stretch_key){ .waker_kind = WOKEN_NEVER });
	return !could_run;
}

uint64_t thread_replay_run(const struct thread_replay *replay, size_t partition,
			   struct stretch_table *out)
{
	struct follower follower = { .replay = replay, .out = out };
	hash_index_init(&follower.index, 0);
	follow_log(&follower, replay->log->earlier, partition);
	follow_log(&follower, replay->log, partition);
	uint64_t blocked = 0;
	for (size_t i = 0; i < follower.threads.count; i++)
		blocked += finish(&follower, &follower.threads.items[i]);
	hash_index_deinit(&follower.index);
	g_free(follower.threads.items);
	return blocked;
}
