// The serial side of the replay: takes each chunk's marks and summaries, and completes its lines.
#include "base/pages.h"
#include "merge/sched/lane.h"

struct replay {
	struct sink sink;
	const struct sched_rules *rules;
	struct sched_printer *printer;
	struct sched_lane **lanes; // By worker, and each its worker's alone.
	unsigned lane_count;

	// The join's.
	struct sched_rules joining;
	struct thread_table threads;
	uint64_t last_time;
	struct buffer text;
	struct sched_result *result;
};

static void consume(struct sink *sink, unsigned worker, const struct chunk *chunk,
		    struct buffer *out)
{
	struct replay *replay = CONTAINER_OF(sink, struct replay, sink);
	sched_lane_consume(replay->lanes[worker], replay->rules, chunk, out);
}

static void retire(struct replay *replay, struct sched_thread *thread)
{
	thread_conclude(thread, &replay->joining);
	if (!thread->is_recorded && thread->task.tid)
		return;
	struct sched_thread *kept = VECTOR_PUSH(&replay->result->threads);
	*kept = *thread;
	if (kept->task.name)
		kept->task.name = arena_strdup(&replay->result->names, kept->task.name);
}

static void join_summary(struct replay *replay, const struct sched_thread *summary)
{
	struct sched_thread *thread =
		thread_table_get(&replay->threads, summary->task.tid, key_cpu(summary->key));
	thread_totals_add(&thread->totals, &summary->totals);
	if (!summary->is_recorded)
		return;
	task_update(&thread->task, &summary->task);
	thread->clock = summary->clock;
}

// Returns whether the end of its line is wanted.
static bool join_step(struct replay *replay, const struct step *step)
{
	struct sched_printer *printer = replay->printer;
	if (step->kind == STEP_OUT) // So that a CPU which is never idle has its idle thread too.
		thread_table_get(&replay->threads, 0, step->cpu);
	struct sched_thread *thread = thread_table_get(&replay->threads, step->task.tid, step->cpu);
	if (step->kind == STEP_OUT) {
		struct stay stay;
		bool prints = thread_switch_out(thread, &replay->joining, step, &stay) && printer;
		if (prints)
			printer->stay(printer, replay->lane_count, &thread->task, step, &stay,
				      &replay->text);
		return prints;
	}
	// perf makes up a FORK without a time for each thread that it finds, after its COMM.
	if (step->kind == STEP_FORK && step->time) {
		retire(replay, thread);
		*thread = (struct sched_thread){ thread->key, .task = step->task };
	}
	thread_take_step(thread, &replay->joining, step);
	if (prints_action(printer, &replay->joining, &thread->task, step))
		printer->action(printer, replay->lane_count, &thread->task, step, &replay->text);
	return false;
}

static void join_tail(struct replay *replay, const struct chunk_tail *tail)
{
	struct sched_result *result = replay->result;
	// Samples that come later than the rounds allow were missing in their time.
	bool is_late = tail->times.first < replay->last_time;
	replay->last_time = MAX(replay->last_time, tail->times.last);
	if (tail->is_doubtful || is_late)
		replay->joining.doubtful_until = replay->last_time;
	result->span.first = MIN(result->span.first, tail->switch_times.first);
	result->span.last = MAX(result->span.last, tail->switch_times.last);
	result->is_system_wide |= tail->is_system_wide;
}

// Those from `*next` up to `end`.
static void join_summaries(struct replay *replay, const uint8_t *summaries, size_t *next,
			   size_t end)
{
	for (struct sched_thread summary; *next < end; ++*next)
		join_summary(replay, memcpy(&summary, summaries + *next * sizeof(summary),
					    sizeof(summary)));
}

static struct error *join(struct sink *sink, const struct buffer *out)
{
	struct replay *replay = CONTAINER_OF(sink, struct replay, sink);
	if (!out->size)
		return NULL;
	struct chunk_tail tail;
	memcpy(&tail, out->data + out->size - sizeof(tail), sizeof(tail));
	join_tail(replay, &tail);
	const uint8_t *marks = out->data + tail.text_size;
	const uint8_t *summaries = marks + tail.mark_count * sizeof(struct step_mark);
	size_t copied = 0, next_summary = 0;
	replay->text.size = 0;
	for (size_t i = 0; i < tail.mark_count; i++) {
		struct step_mark mark;
		memcpy(&mark, marks + i * sizeof(mark), sizeof(mark));
		join_summaries(replay, summaries, &next_summary, mark.summaries_before);
		buffer_append(&replay->text, out->data + copied, mark.text_start - copied);
		copied = join_step(replay, &mark.step) ? mark.text_start : mark.text_end;
	}
	join_summaries(replay, summaries, &next_summary, tail.summary_count);
	// Most of the text follows the last mark, and needs no copy.
	struct bytes head = { replay->text.data, replay->text.size };
	struct bytes rest = { out->data + copied, tail.text_size - copied };
	return head.size || rest.size ? replay->printer->write(replay->printer, head, rest) : NULL;
}

static void finish(struct sink *sink, const struct ingest *ingest G_GNUC_UNUSED)
{
	struct replay *replay = CONTAINER_OF(sink, struct replay, sink);
	for (size_t i = 0; i < replay->threads.all.count; i++)
		retire(replay, &replay->threads.all.items[i]);
}

static void add_lanes(struct replay *replay, const struct sched_events *events)
{
	replay->lanes = g_new(struct sched_lane *, replay->lane_count);
	for (unsigned worker = 0; worker < replay->lane_count; worker++) {
		struct sched_lane *lane = pages_alloc_zeroed(sizeof(*lane));
		*lane = (struct sched_lane){ events, replay->printer, .worker = worker };
		step_reader_init(&lane->reader);
		hash_index_init(&lane->threads.index, 0);
		replay->lanes[worker] = lane;
	}
}

static void replay_deinit(struct replay *replay)
{
	for (unsigned worker = 0; worker < replay->lane_count; worker++) {
		sched_lane_deinit(replay->lanes[worker]);
		g_free(replay->lanes[worker]);
	}
	g_free(replay->lanes);
	hash_index_deinit(&replay->threads.index);
	g_free(replay->threads.all.items);
	buffer_deinit(&replay->text);
}

struct error *sched_replay(struct recording *recording, const struct sched_events *events,
			   const struct sched_rules *rules, struct sched_printer *printer,
			   struct progress *progress, struct sched_result *ret)
{
	*ret = (struct sched_result){ .span.first = UINT64_MAX };
	struct replay replay = {
		.sink = { .order = CHUNKS_IN_TIME_ORDER,
			  .consume = consume,
			  .write = join,
			  .finish = finish },
		.rules = rules,
		.printer = printer,
		.lane_count = pool_size(recording->run->pool),
		.joining = *rules,
		.result = ret,
	};
	hash_index_init(&replay.threads.index, 0);
	add_lanes(&replay, events);
	struct error *err = pipeline_run(recording, &replay.sink, progress);
	if (!err && (rules->losses.count || replay.joining.doubtful_until))
		warnings_add(
			recording->run->warnings, WARNING_NOTICE,
			"%s lacks some records, so the waits and runs around them are left out",
			recording->name);
	replay_deinit(&replay);
	timings_end_pass(recording->run->timings, "samples");
	return err;
}

void sched_result_deinit(struct sched_result *result)
{
	g_free(result->threads.items);
	arena_deinit(&result->names);
}
