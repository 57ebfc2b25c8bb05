// A worker's side of the matcher: from a chunk's records to its summary.
#include "base/pages.h"
#include "ingest/format/side_band.h"
#include "merge/spans/marks.h"

#define NO_MARK UINT32_MAX
// Threads that collide in the table leave more to the join, but change no result.
#define THREAD_SLOTS 1024

static void start_chunk(struct span_lane *lane)
{
	lane->head = (struct summary_head){ lane, .first_time = UINT64_MAX };
	lane->marks.count = lane->busy_cpus.count = 0;
}

struct span_lane *span_matcher_add_lane(struct span_matcher *matcher)
{
	struct span_lane *lane = pages_alloc_zeroed(sizeof(*lane));
	lane->matcher = matcher;
	lane->own = moment_writer_create(matcher->log);
	lane->joined = moment_writer_create(matcher->log);
	start_chunk(lane);
	pthread_mutex_lock(&matcher->lock);
	g_ptr_array_add(matcher->lanes, lane);
	pthread_mutex_unlock(&matcher->lock);
	return lane;
}

void span_lane_destroy(struct span_lane *lane)
{
	g_free(lane->marks.items);
	g_free(lane->earlier.items);
	g_free(lane->by_cpu.items);
	g_free(lane->busy_cpus.items);
	g_free(lane);
}

static void mark_cpu(struct span_lane *lane, enum mark_kind kind, uint32_t cpu, uint64_t time,
		     uint64_t count)
{
	*VECTOR_PUSH(&lane->marks) = (struct mark){ time, count, (int32_t)cpu, .kind = kind };
}

static void note_sample(struct span_lane *lane, const struct origin *origin)
{
	lane->head.first_time = MIN(lane->head.first_time, origin->time);
	lane->head.last_time = MAX(lane->head.last_time, origin->time);
	if (origin->cpu >= MOST_CPUS_OF_LOSSES)
		return;
	struct recent_samples *recent = VECTOR_REACH(&lane->by_cpu, origin->cpu);
	if (!recent->count++) {
		*VECTOR_PUSH(&lane->busy_cpus) = origin->cpu;
		mark_cpu(lane, MARK_SAMPLE, origin->cpu, origin->time, 0);
	}
	recent->times[0] = recent->times[1];
	recent->times[1] = origin->time;
}

static void mark_recent_samples(struct span_lane *lane, uint32_t cpu)
{
	if (cpu >= lane->by_cpu.count)
		return;
	struct recent_samples *recent = &lane->by_cpu.items[cpu];
	if (recent->count > 2)
		mark_cpu(lane, MARK_SAMPLE, cpu, recent->times[0], 0);
	if (recent->count > 1)
		mark_cpu(lane, MARK_SAMPLE, cpu, recent->times[1], 0);
	recent->count = 0;
}

static void mark_thread(struct span_lane *lane, enum mark_kind kind, const struct origin *origin,
			uint64_t key, uint32_t number)
{
	// A task that has been reaped has the id -1, which tells it from no other.
	if (origin->tid < 0 || (!origin->tid && origin->cpu >= MOST_CPUS_OF_LOSSES))
		return;
	int32_t thread = origin->tid ?: -1 - (int32_t)origin->cpu;
	*VECTOR_PUSH(&lane->marks) =
		(struct mark){ origin->time, key, thread, origin->pid, number, kind };
}

static void note_side_band(struct span_lane *lane, const struct record *record,
			   struct origin origin)
{
	struct task_record task;
	struct comm_record comm;
	uint64_t count;
	if (record->type == PERF_RECORD_LOST && lost_record_decode(record, &count)) {
		mark_recent_samples(lane, origin.cpu);
		mark_cpu(lane, MARK_DATED_LOSS, origin.cpu, origin.time, count);
	} else if (record->type == PERF_RECORD_LOST_SAMPLES && lost_record_decode(record, &count)) {
		if (!(record->misc & MISC_LOST_SAMPLES_FILTERED))
			mark_cpu(lane, MARK_TOTAL_LOSS, 0,
				 event_id_of_record(lane->matcher->events, record), count);
	} else if (record->type == PERF_RECORD_COMM) {
		if (comm_record_decode(record, &comm) && comm.is_exec)
			mark_thread(lane, MARK_EXEC, &origin, 0, 0);
	} else if ((record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) &&
		   task_record_decode(record, &task) && !task.is_made_up) {
		origin.tid = task.tid;
		mark_thread(lane,
			    record->type == PERF_RECORD_FORK ? MARK_THREAD_START : MARK_THREAD_END,
			    &origin, 0, 0);
	}
}

static void note_id_index(struct span_lane *lane, const struct record *record)
{
	struct cursor c = cursor_over(record->body, record->size - sizeof(*record));
	uint64_t count = cursor_u64(&c);
	const struct id_index_entry *entries = cursor_take(&c, count, sizeof(*entries));
	for (uint64_t i = 0; entries && i < count; i++)
		if (entries[i].cpu < MOST_CPUS_OF_LOSSES)
			mark_cpu(lane, MARK_CPU_OF_ID, (uint32_t)entries[i].cpu, 0, entries[i].id);
}

void span_lane_note(struct span_lane *lane, const struct chunk_item *item)
{
	if (item->record->type == RECORD_ID_INDEX)
		note_id_index(lane, item->record);
	struct origin origin;
	if (!item->event || item->is_repeat || !origin_decode(item->layout, item->record, &origin))
		return;
	if (item->record->type != PERF_RECORD_SAMPLE)
		note_side_band(lane, item->record, origin);
	else if (!item->layout->is_off_cpu_time) // Whose times are those of long ago, or made up.
		note_sample(lane, &origin);
}

void span_lane_enter(struct span_lane *lane, const struct origin *origin, uint64_t key,
		     uint32_t number)
{
	mark_thread(lane, MARK_ENTER, origin, key, number);
}

void span_lane_exit(struct span_lane *lane, const struct origin *origin, uint64_t key,
		    uint32_t outcome)
{
	mark_thread(lane, MARK_EXIT, origin, key, outcome);
}

void span_lane_renumber(struct span_lane *lane,
			uint32_t (*renumber)(const void *context, uint32_t number),
			const void *context)
{
	for (size_t i = 0; i < lane->marks.count; i++)
		if (lane->marks.items[i].kind == MARK_ENTER)
			lane->marks.items[i].number =
				renumber(context, lane->marks.items[i].number);
}

// Whether the join would pair the two, and be left as it was, whatever earlier chunks left open.
// `before` is the thread's mark before the enter, or NULL.
static bool are_surely_a_pair(enum span_nesting nesting, const struct mark *before,
			      const struct mark *enter, const struct mark *exit)
{
	if (enter->kind != MARK_ENTER || exit->kind != MARK_EXIT ||
	    !marks_have_one_key(enter, exit))
		return false;
	if (nesting == SPANS_NEST)
		return true;
	return before && before->kind == MARK_EXIT &&
	       (nesting == SPANS_NEVER_NEST || before->key == enter->key);
}

static void pair_within_chunk(struct span_lane *lane)
{
	struct mark *marks = lane->marks.items;
	VECTOR_RESERVE(&lane->earlier, lane->marks.count);
	uint32_t *earlier = lane->earlier.items, latest[THREAD_SLOTS];
	memset(latest, 0xff, sizeof(latest));
	for (uint32_t i = 0; i < lane->marks.count; i++) {
		if (marks[i].kind >= MARK_SAMPLE)
			continue;
		uint32_t *slot = &latest[(uint32_t)marks[i].thread % THREAD_SLOTS], last = *slot;
		earlier[i] =
			last != NO_MARK && marks[last].thread == marks[i].thread ? last : NO_MARK;
		*slot = i;
		if (earlier[i] == NO_MARK)
			continue;
		const struct mark *before = earlier[last] == NO_MARK ? NULL : &marks[earlier[last]];
		if (are_surely_a_pair(lane->matcher->nesting, before, &marks[last], &marks[i])) {
			log_span(lane->own, &marks[last], &marks[i]);
			marks[last].kind = marks[i].kind = MARK_PAIRED;
			*slot = earlier[last];
		}
	}
}

void span_lane_summarise(struct span_lane *lane, const struct chunk *chunk, struct buffer *summary)
{
	lane->head.is_damaged = chunk_is_damaged(chunk);
	if (lane->matcher->nesting != SPANS_MAY_BE_LEFT)
		pair_within_chunk(lane);
	for (size_t i = 0; i < lane->busy_cpus.count; i++)
		mark_recent_samples(lane, lane->busy_cpus.items[i]);
	buffer_append(summary, &lane->head, sizeof(lane->head));
	for (size_t i = 0; i < lane->marks.count; i++)
		if (lane->marks.items[i].kind != MARK_PAIRED)
			buffer_append(summary, &lane->marks.items[i], sizeof(struct mark));
	start_chunk(lane);
}
