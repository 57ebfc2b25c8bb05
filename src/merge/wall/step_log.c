#include "merge/wall/step_log.h"

#include <stdlib.h>

#include "base/pages.h"
#include "base/search.h"

// As a moment, a step has its kind in the lowest bits of the period, and its thread above.
#define KIND_BITS 4
_Static_assert(STEP_EXIT < 1 << KIND_BITS, "the kinds must fit");

// A thread that is silent for longer may have fallen asleep in a record that was lost.
#define MOST_NS_BETWEEN_BUSY_STEPS 100000000

struct step_log *step_log_create(void)
{
	struct step_log *log = pages_alloc_zeroed(sizeof(*log));
	pthread_mutex_init(&log->lock, NULL);
	intern_table_init(&log->names, &log->arena);
	log->exec_times = g_hash_table_new(NULL, NULL);
	log->tids = g_hash_table_new(NULL, NULL);
	log->steps = moment_log_create();
	for (size_t i = 0; i < STEP_PARTITIONS; i++)
		log->partitions[i] = moment_writer_create(log->steps);
	log->first_time = UINT64_MAX;
	return log;
}

void step_log_destroy(struct step_log *log)
{
	losses_deinit(&log->losses);
	moment_log_destroy(log->steps);
	g_hash_table_unref(log->exec_times);
	g_hash_table_unref(log->tids);
	intern_table_deinit(&log->names);
	arena_deinit(&log->arena);
	pthread_mutex_destroy(&log->lock);
	g_free(log);
}

uint32_t step_log_name(struct step_log *log, const char *name)
{
	pthread_mutex_lock(&log->lock);
	uint32_t number = intern_string(&log->names, name);
	pthread_mutex_unlock(&log->lock);
	return NAMED_BY_RECORD + number;
}

uint64_t step_log_last_exec(const struct step_log *log, int32_t pid)
{
	const uint64_t *time = g_hash_table_lookup(log->exec_times, GINT_TO_POINTER(pid));
	return time ? *time : 0;
}

void step_log_note_exec(struct step_log *log, int32_t pid, uint64_t time)
{
	pthread_mutex_lock(&log->lock);
	if (time > step_log_last_exec(log, pid))
		g_hash_table_insert(log->exec_times, GINT_TO_POINTER(pid),
				    arena_copy(&log->arena, &time, sizeof(time)));
	pthread_mutex_unlock(&log->lock);
}

// 0 for one outside the container. A thread has told its ids by the time that it sleeps.
static int32_t thread_of(const struct step_log *log, const struct step *step)
{
	if (!step_kind_is_waking(step->kind) || !g_hash_table_size(log->tids))
		return step->tid;
	return GPOINTER_TO_INT(g_hash_table_lookup(log->tids, GINT_TO_POINTER(step->tid)));
}

static void note_latest(struct step_log *log, const struct step *step)
{
	if (!step->tid || step_kind_is_waking(step->kind))
		return;
	struct latest_step *latest = &log->latest[(uint32_t)ABS(step->tid) % LATEST_STEP_SLOTS];
	if (step->kind != STEP_SWITCH_OUT || latest->kind != STEP_PREEMPTED)
		*latest = (struct latest_step){ step->time, step->kind };
}

bool step_log_ends_busy(const struct step_log *log, bool is_sampled)
{
	for (const struct latest_step *at = log->latest; at < log->latest + LATEST_STEP_SLOTS;
	     at++) {
		bool runs = at->kind == STEP_SAMPLE || at->kind == STEP_SWITCH_IN;
		if (at->time && log->last_time - at->time <= MOST_NS_BETWEEN_BUSY_STEPS &&
		    (at->kind == STEP_PREEMPTED || (runs && is_sampled)))
			return true;
	}
	return false;
}

static void join_step(struct step_log *log, const struct step *step)
{
	if (step->kind == STEP_HOST_ID) {
		g_hash_table_insert(log->tids, GINT_TO_POINTER((int32_t)step->place),
				    GINT_TO_POINTER(step->tid));
		return;
	}
	if (step->time) {
		// It comes later than the rounds allow, so it was missing in its time.
		if (step->time < log->last_time)
			losses_note_stretch(&log->losses, step->time - 1, log->last_time + 1);
		log->first_time = MIN(log->first_time, step->time);
		log->last_time = MAX(log->last_time, step->time);
		note_latest(log, step);
		if (step->cpu < MOST_CPUS_OF_LOSSES)
			losses_note_sample(&log->losses, step->cpu, step->time);
	}
	int32_t tid = thread_of(log, step);
	if (tid > 0)
		moment_writer_add(log->partitions[tid % STEP_PARTITIONS],
				  (struct moment){ step->time,
						   (uint64_t)tid << KIND_BITS | step->kind,
						   step->place });
}

void step_log_join(struct step_log *log, const struct buffer *summary)
{
	if (!summary->size)
		return;
	const struct steps_head *head = (const void *)summary->data;
	const struct step *step = (const void *)(head + 1), *end = step + head->step_count;
	const struct loss_note *notes = (const void *)end;
	uint64_t time_before = log->last_time;
	for (size_t i = 0; i < head->note_count; i++) {
		while (step < end && step->time < notes[i].time)
			join_step(log, step++);
		losses_take_note(&log->losses, &notes[i]);
	}
	while (step < end)
		join_step(log, step++);
	if (head->is_damaged)
		losses_note_stretch(&log->losses, time_before, log->last_time + 1);
	log->is_cpu_wide |= head->is_cpu_wide;
}

void step_log_flush(struct step_log *log)
{
	for (size_t i = 0; i < STEP_PARTITIONS; i++)
		moment_writer_finish(log->partitions[i], 0);
}

// As step_log_join() would have had them. A host's id comes before the switch that told it.
static int compare_loose_steps(const void *left, const void *right)
{
	const struct loose_step *a = left, *b = right;
	return COMPARE(a->time, b->time) ?: COMPARE(b->is_note, a->is_note) ?:
	       COMPARE(a->position, b->position) ?:
	       a->is_note ? COMPARE(a->note.id, b->note.id) : COMPARE(b->step.kind, a->step.kind);
}

static void insert_into(void *key, void *value, void *table)
{
	g_hash_table_insert(table, key, value);
}

struct step_log *step_log_continue(const struct step_log *log, struct loose_step *steps,
				   size_t count)
{
	struct step_log *more = step_log_create();
	more->earlier = log;
	more->first_time = log->first_time;
	more->last_time = log->last_time;
	memcpy(more->latest, log->latest, sizeof(log->latest));
	more->is_cpu_wide = log->is_cpu_wide;
	g_hash_table_foreach(log->exec_times, insert_into, more->exec_times);
	g_hash_table_foreach(log->tids, insert_into, more->tids);
	losses_copy(&more->losses, &log->losses);
	qsort(steps, count, sizeof(*steps), compare_loose_steps);
	for (size_t i = 0; i < count; i++) {
		if (steps[i].is_note)
			losses_take_note(&more->losses, &steps[i].note);
		else
			join_step(more, &steps[i].step);
	}
	step_log_flush(more);
	return more;
}

size_t step_log_read(const struct step_log *log, size_t partition, size_t block,
		     struct step ret[MOMENTS_PER_BLOCK])
{
	if (moment_log_block_writer(log->steps, block) != log->partitions[partition])
		return 0;
	struct moment moments[MOMENTS_PER_BLOCK];
	size_t count = moment_log_read(log->steps, block, MOMENTS_PER_BLOCK, moments);
	for (size_t i = 0; i < count; i++)
		ret[i] = (struct step){ moments[i].time, (int32_t)(moments[i].period >> KIND_BITS),
					moments[i].number,
					.kind = moments[i].period % (1 << KIND_BITS) };
	return count;
}
