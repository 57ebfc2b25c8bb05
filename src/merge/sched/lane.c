// A worker's side of the replay: from a chunk's records to its lines, marks and summaries.
#include "merge/sched/lane.h"

#include "ingest/format/plain_sample.h"

#define MOST_CPUS 65536
#define NO_TIMES ((struct time_range){ .first = UINT64_MAX })

void sched_lane_deinit(struct sched_lane *lane)
{
	step_reader_deinit(&lane->reader);
	host_ids_deinit(&lane->host_ids);
	hash_index_deinit(&lane->threads.index);
	g_free(lane->threads.all.items);
	g_free(lane->marks.items);
	g_free(lane->summaries.items);
}

static void leave_to_join(struct sched_lane *lane, const struct step *step, size_t text_start)
{
	*VECTOR_PUSH(&lane->marks) =
		(struct step_mark){ *step, text_start, lane->out->size, lane->summaries.count };
}

static void summarise(struct sched_lane *lane, struct sched_thread *thread)
{
	if (thread->is_recorded || thread->totals.charged)
		*VECTOR_PUSH(&lane->summaries) = *thread;
	thread->is_recorded = false;
	thread->totals = (struct thread_totals){ 0 };
}

static void take_step(struct sched_lane *lane, const struct step *step)
{
	struct sched_thread *thread = thread_table_get(&lane->threads, step->task.tid, step->cpu);
	if (step->kind == STEP_FORK) // The id passes to a new thread.
		summarise(lane, thread);
	if (!thread->is_recorded) {
		leave_to_join(lane, step, lane->out->size);
		return;
	}
	thread_take_step(thread, &lane->rules, step);
	if (prints_action(lane->printer, &lane->rules, &thread->task, step))
		lane->printer->action(lane->printer, lane->worker, &thread->task, step, lane->out);
}

struct sched_sample {
	const struct chunk_item *item;
	const struct sched_layout *layout;
	struct origin origin;
	struct bytes raw;
};

static struct sched_task sampled_task(const struct sched_lane *lane,
				      const struct sched_sample *sample)
{
	const struct thread_name *name = sample->item->task->name;
	const struct sched_task task = { sample->origin.pid, sample->origin.tid,
					 name->is_placeholder ? NULL : name->text };
	if (G_LIKELY(!lane->host_ids.by_own_id))
		return task;
	int32_t tid = (int32_t)sched_integer(sample->layout->running_tid, sample->raw);
	if (tid && !task.tid) // It is outside the container, and has the idle thread's name.
		return (struct sched_task){ UNKNOWN_PID, tid, NULL };
	return tid ? host_ids_translate(&lane->host_ids, task) : task;
}

// The thread that the fields name. A sample lacks the ids of one that has been reaped.
static struct sched_task leaving_task(struct sched_lane *lane, const struct sched_sample *sample)
{
	int32_t tid = (int32_t)sched_integer(sample->layout->tid, sample->raw);
	struct sched_task task = sampled_task(lane, sample);
	if (task.tid != tid)
		task = (struct sched_task){ UNKNOWN_PID, tid, NULL };
	if (!task.name)
		task.name = step_reader_name(&lane->reader,
					     sched_name(sample->layout->name, sample->raw));
	return task;
}

static void switch_out(struct sched_lane *lane, const struct sched_sample *sample,
		       const struct step *step)
{
	struct sched_printer *printer = lane->printer;
	struct sched_thread *thread = thread_table_get(&lane->threads, step->task.tid, step->cpu);
	struct stay stay;
	if (!thread->is_recorded) {
		size_t text_start = lane->out->size;
		if (printer)
			printer->end_stay(printer, lane->worker, sample->item, sample->raw,
					  lane->out);
		leave_to_join(lane, step, text_start);
		thread->task = step->task;
		thread->clock = clock_after_switch(step);
		thread->is_recorded = true;
	} else if (thread_switch_out(thread, &lane->rules, step, &stay) && printer) {
		printer->stay(printer, lane->worker, &thread->task, step, &stay, lane->out);
		printer->end_stay(printer, lane->worker, sample->item, sample->raw, lane->out);
	}
}

static void widen(struct time_range *range, uint64_t time)
{
	*range = (struct time_range){ MIN(range->first, time), MAX(range->last, time) };
}

static void take_switch(struct sched_lane *lane, const struct sched_sample *sample)
{
	const struct sched_layout *layout = sample->layout;
	const struct origin *origin = &sample->origin;
	widen(&lane->tail.switch_times, origin->time);
	int32_t next = (int32_t)sched_integer(layout->next_tid, sample->raw);
	const struct step out = {
		.time = origin->time,
		.task = leaving_task(lane, sample),
		.cpu = origin->cpu,
		.kind = STEP_OUT,
		.priority = (int32_t)sched_integer(layout->priority, sample->raw),
		.state = sched_switch_state(layout, sample->raw),
		.leaves_cpu_idle = !next,
	};
	switch_out(lane, sample, &out);
	take_step(lane, &(struct step){ origin->time,
					{ UNKNOWN_PID, next, NULL },
					.cpu = origin->cpu,
					.kind = STEP_IN });
}

static void take_action(struct sched_lane *lane, const struct sched_sample *sample)
{
	const struct sched_layout *layout = sample->layout;
	struct step step = {
		.time = sample->origin.time,
		.task = { UNKNOWN_PID, (int32_t)sched_integer(layout->tid, sample->raw), NULL },
		.actor = sampled_task(lane, sample),
		.cpu = sample->origin.cpu,
		.kind = layout->from_cpu ? STEP_MOVE : STEP_WAKE,
	};
	if (layout->from_cpu) {
		step.from_cpu = (uint16_t)sched_integer(layout->from_cpu, sample->raw);
		step.to_cpu = (uint16_t)sched_integer(layout->to_cpu, sample->raw);
	}
	if (lane->printer && (lane->printer->shows_wakeups || lane->printer->shows_migrations))
		step.task.name =
			step_reader_name(&lane->reader, sched_name(layout->name, sample->raw));
	take_step(lane, &step);
}

static void take_runtime(struct sched_lane *lane, const struct sched_sample *sample)
{
	const struct sched_layout *layout = sample->layout;
	const struct step step = { sample->origin.time, .cpu = sample->origin.cpu };
	int32_t tid = (int32_t)sched_integer(layout->tid, sample->raw);
	if (rules_admit_step(&lane->rules, &step))
		thread_table_get(&lane->threads, tid, step.cpu)->totals.charged +=
			(uint64_t)sched_integer(layout->runtime, sample->raw);
}

static bool read_sample(struct sched_sample *sample)
{
	const struct chunk_item *item = sample->item;
	struct sample whole;
	if (plain_sample_fits(item->layout, item->record, &sample->raw)) {
		sample->origin = plain_sample_origin(item->layout, item->record);
	} else if (sample_decode(item->layout, item->record, &whole)) {
		sample->origin = whole.origin;
		sample->raw = whole.raw;
	}
	return sched_payload_fits(sample->layout, sample->raw) && sample->origin.cpu < MOST_CPUS;
}

static void lose_trust(struct sched_lane *lane)
{
	lane->tail.is_doubtful = true;
	lane->rules.doubtful_until = UINT64_MAX;
}

static void take_sample(struct sched_lane *lane, const struct chunk_item *item)
{
	struct sched_sample sample = { item,
				       .layout = &lane->events->layouts[item->layout->index] };
	if (sample.layout->tracepoint == TRACEPOINT_OTHER || item->is_repeat)
		return;
	if (!read_sample(&sample)) {
		lose_trust(lane);
		return;
	}
	widen(&lane->tail.times, sample.origin.time);
	if (sample.layout->tracepoint == TRACEPOINT_SWITCH)
		take_switch(lane, &sample);
	else if (sample.layout->tracepoint == TRACEPOINT_RUNTIME)
		take_runtime(lane, &sample);
	else
		take_action(lane, &sample);
}

// The list of the threads that perf was to watch is then the one id -1.
static bool says_system_wide(const struct record *record)
{
	struct cursor c = record_body(record);
	return record->type == RECORD_THREAD_MAP && cursor_u64(&c) == 1 &&
	       (int32_t)cursor_u64(&c) == -1;
}

// False if the chunk does not tell which thread the step is of.
static bool use_host_ids(const struct sched_lane *lane, struct step *step)
{
	if (G_LIKELY(!lane->host_ids.by_own_id))
		return true;
	step->task = host_ids_translate(&lane->host_ids, step->task);
	step->actor = host_ids_translate(&lane->host_ids, step->actor);
	return step->task.tid != UNKNOWN_PID;
}

static void take_record(struct sched_lane *lane, const struct chunk_item *item)
{
	struct step step;
	lane->tail.is_system_wide |= says_system_wide(item->record);
	if (item->record->type == PERF_RECORD_LOST && !lane->rules.losses.count)
		lose_trust(lane); // The end of the file did not tell of it.
	else if (item->event && step_from_record(&lane->reader, item, &step) &&
		 use_host_ids(lane, &step))
		take_step(lane, &step);
}

static void end_chunk(struct sched_lane *lane)
{
	for (size_t i = 0; i < lane->threads.all.count; i++)
		summarise(lane, &lane->threads.all.items[i]);
	struct buffer *out = lane->out;
	lane->tail.text_size = out->size;
	lane->tail.mark_count = lane->marks.count;
	lane->tail.summary_count = lane->summaries.count;
	buffer_append(out, lane->marks.items, lane->marks.count * sizeof(struct step_mark));
	buffer_append(out, lane->summaries.items,
		      lane->summaries.count * sizeof(struct sched_thread));
	buffer_append(out, &lane->tail, sizeof(lane->tail));
	hash_index_clear(&lane->threads.index);
	lane->threads.all.count = lane->marks.count = lane->summaries.count = 0;
}

__attribute__((flatten)) void sched_lane_consume(struct sched_lane *lane,
						 const struct sched_rules *rules,
						 const struct chunk *chunk, struct buffer *out)
{
	lane->rules = *rules;
	lane->out = out;
	lane->tail = (struct chunk_tail){ .times = NO_TIMES, .switch_times = NO_TIMES };
	if (chunk_is_damaged(chunk))
		lose_trust(lane);
	host_ids_read(&lane->host_ids, lane->events, chunk);
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		if (item.record->type != PERF_RECORD_SAMPLE)
			take_record(lane, &item);
		else if (item.event)
			take_sample(lane, &item);
	}
	end_chunk(lane);
}
