// No thread has a role. Each worker takes the first of these steps that it can:
//
//     write    the oldest output                            one worker at a time
//     read     the next segment, by unpacking or copying    one worker per source
//     ingest   the oldest scanned segment                   one worker at a time
//     scan     the oldest segment that was read             in parallel
//     read     the next segment, by slicing a mapping       one worker per source
//     consume  the oldest chunk                             in parallel
//     work ahead, while another worker unpacks              in parallel
//
// So the serial steps never wait behind parallel ones, and one worker alone can do it all. The
// worker that unpacks goes on unpacking, with the decompressor's window in its cache.
//
// To stop, the workers read no more, and finish what they have.
#include "workers/pipeline.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "ingest/chunk_spans.h"
#include "ingest/cut.h"
#include "ingest/scan/scan.h"
#include "ingest/source/paging.h"
#include "ingest/source/source.h"
#include "workers/ordered_writer.h"

// While chunks of this size are ready, reading only replaces what is consumed. To stop altogether
// would leave a disk idle for as long as a whole round takes to unwind.
#define READY_BUDGET ((size_t)16 << 20)
// Beyond this it does stop: a huge round is paged out, but what replaced it would be resident.
#define MOST_READY_TO_REPLACE (RESIDENT_BUDGET / 2)
#define MOST_READ_AHEAD 32 // Segments that wait for ingest.
// While the worker with the oldest segment is not running, the others would scan on and on.
#define SCANNED_BUDGET ((size_t)48 << 20)
#define RECORDS_PER_STEP 8192

struct read_slot {
	struct segment *segment; // NULL if its source had ended, or had run dry.
	uint64_t bytes_read;
	bool is_read, is_scanned;
};

struct source_state {
	bool is_busy, has_ended;
};

// Stands for the tables that the sink keeps for one `worker`. A thread borrows them for a step.
struct seat {
	unsigned number;
	bool has_work_ahead;
};

// For --timings. Each kind of serial step can run beside the others, so the slowest sets the pace.
struct step_times {
	double reading, ingesting, writing, locked;
	double longest_step;
	double locked_at; // On the clock of the worker that has the lock.
};

struct pipeline {
	struct pool *pool;
	struct recording *recording;
	struct sink *sink;
	struct progress *progress;
	struct ingest *ingest; // It and `bytes_done` belong to the worker that set `is_ingesting`.
	uint64_t bytes_done;
	int64_t deadline; // Set while the pipeline stands.
	sem_t *alarms;	  // By worker; each sleeps on its own.

	pthread_mutex_t lock;	      // Guards all that follows. No step holds it while it works.
	struct source_state *sources; // Read in turn, so that the order is that of the content.
	size_t next_source, live_sources;
	struct read_slot reads[MOST_READ_AHEAD]; // A ring.
	uint64_t reads_started, scans_started, reads_ingested;
	size_t scanned_bytes; // Of the segments among them that only wait for ingest.
	bool is_ingesting, is_all_ingested;
	bool is_stopping;
	GQueue ready; // Of struct chunk.
	size_t ready_bytes;
	ssize_t bytes_to_replace;
	struct ordered_writer *writer; // NULL if the sink does not write.
	unsigned busy_workers, idle_count;
	// A stack, so that when there is little to do, it goes to the few whose caches are warm.
	sem_t **idle;
	// A stack too. Tables are costly to fill, so no more come into use than are needed at once.
	struct seat *free_seats;
	unsigned free_seat_count;
	bool is_waking; // An idle worker is on its way; it will wake the next.
	struct step_times times;
	struct error *error; // The first; it ends the run.
};

static bool can_ingest(const struct pipeline *pipeline)
{
	if (pipeline->is_ingesting || pipeline->is_all_ingested)
		return false;
	if (pipeline->reads_ingested == pipeline->reads_started)
		return !pipeline->live_sources;
	return pipeline->reads[pipeline->reads_ingested % MOST_READ_AHEAD].is_scanned;
}

static bool can_scan(const struct pipeline *pipeline)
{
	return pipeline->scans_started < pipeline->reads_started &&
	       pipeline->reads[pipeline->scans_started % MOST_READ_AHEAD].is_read;
}

static size_t source_in_turn(const struct pipeline *pipeline)
{
	size_t index = pipeline->next_source;
	while (pipeline->sources[index].has_ended)
		index = (index + 1) % pipeline->recording->sources->len;
	return index;
}

static bool has_room_to_read(const struct pipeline *pipeline)
{
	return pipeline->scanned_bytes < SCANNED_BUDGET &&
	       pipeline->ready_bytes <
		       (pipeline->bytes_to_replace > 0 ? MOST_READY_TO_REPLACE : READY_BUDGET);
}

static bool can_read(const struct pipeline *pipeline)
{
	return pipeline->live_sources && !pipeline->is_stopping && has_room_to_read(pipeline) &&
	       pipeline->reads_started - pipeline->reads_ingested < MOST_READ_AHEAD &&
	       !pipeline->sources[source_in_turn(pipeline)].is_busy;
}

// A stop does not wait for a huge round, or for a whole recording that had to wait for its end.
static bool leaves_chunks(const struct pipeline *pipeline)
{
	return pipeline->is_stopping && pipeline->ready_bytes > MOST_READY_TO_REPLACE;
}

static bool can_consume(const struct pipeline *pipeline)
{
	return pipeline->ready.length && !leaves_chunks(pipeline) &&
	       (!pipeline->writer || ordered_writer_has_room(pipeline->writer));
}

static bool has_work_for_another(const struct pipeline *pipeline)
{
	return can_ingest(pipeline) || can_scan(pipeline) || can_read(pipeline) ||
	       (can_consume(pipeline) &&
		(!pipeline->writer ||
		 ordered_writer_wants_help(pipeline->writer, pipeline->busy_workers)));
}

static void lock(struct pipeline *pipeline)
{
	pthread_mutex_lock(&pipeline->lock);
	pipeline->times.locked_at = pool_task_clock(pipeline->pool);
}

// Returns the worker's clock.
static double unlock(struct pipeline *pipeline)
{
	double now = pool_task_clock(pipeline->pool);
	pipeline->times.locked += now - pipeline->times.locked_at;
	pthread_mutex_unlock(&pipeline->lock);
	return now;
}

// Leaves the lock for a piece of work, and wakes one more worker if there is more. Writing needs
// no waking: whoever makes it possible does it next. Returns the time, for end_work().
static double begin_work(struct pipeline *pipeline)
{
	pipeline->busy_workers++;
	sem_t *alarm = NULL;
	if (pipeline->idle_count && !pipeline->is_waking && has_work_for_another(pipeline)) {
		alarm = pipeline->idle[--pipeline->idle_count];
		pipeline->is_waking = true;
	}
	double start = unlock(pipeline);
	if (alarm)
		sem_post(alarm);
	return start;
}

// Returns the time that the work took.
static double end_work(struct pipeline *pipeline, double start, struct error *err)
{
	lock(pipeline);
	pipeline->busy_workers--;
	if (pipeline->error)
		error_destroy(err);
	else
		pipeline->error = err;
	double spent = pipeline->times.locked_at - start;
	pipeline->times.longest_step = MAX(pipeline->times.longest_step, spent);
	return spent;
}

static bool try_write(struct pipeline *pipeline)
{
	struct buffer *out = pipeline->writer ? ordered_writer_take(pipeline->writer) : NULL;
	if (!out)
		return false;
	double start = begin_work(pipeline);
	struct error *err = pipeline->sink->write(pipeline->sink, out);
	pipeline->times.writing += end_work(pipeline, start, err);
	ordered_writer_written(pipeline->writer, out);
	return true;
}

// Takes the list.
static void add_ready(struct pipeline *pipeline, chunk_list chunks)
{
	for (size_t i = 0; i < chunks.count; i++) {
		pipeline->ready_bytes += chunks.items[i]->bytes;
		g_queue_push_tail(&pipeline->ready, chunks.items[i]);
	}
	g_free(chunks.items);
}

static bool try_ingest(struct pipeline *pipeline)
{
	if (!can_ingest(pipeline))
		return false;
	struct read_slot read = pipeline->reads[pipeline->reads_ingested % MOST_READ_AHEAD];
	bool is_last = pipeline->reads_ingested == pipeline->reads_started;
	pipeline->is_ingesting = true;
	pipeline->reads_ingested += !is_last;
	if (!is_last && read.segment)
		pipeline->scanned_bytes -= read.segment->size;
	double start = begin_work(pipeline);
	chunk_list chunks = { 0 };
	struct error *err = NULL;
	if (is_last) {
		ingest_finish(pipeline->ingest, &chunks);
	} else if (read.segment) {
		ingest_add(pipeline->ingest, read.segment, &chunks);
		err = ingest_check_lateness(pipeline->ingest);
		pipeline->bytes_done += read.bytes_read;
	}
	if (pipeline->progress)
		pipeline->progress->report(pipeline->progress, pipeline->bytes_done,
					   pipeline->recording->total_size);
	pipeline->times.ingesting += end_work(pipeline, start, err);
	pipeline->recording->has_failed_by_lateness |= err != NULL;
	pipeline->is_ingesting = false;
	pipeline->is_all_ingested = is_last;
	add_ready(pipeline, chunks);
	return true;
}

static void read_segment(struct pipeline *pipeline, size_t index, struct read_slot *read)
{
	struct source *source = pipeline->recording->sources->pdata[index];
	pipeline->sources[index].is_busy = true;
	double start = begin_work(pipeline);
	uint64_t before = source->bytes_read;
	struct segment *segment = NULL;
	struct error *err = source->type->read(source, pipeline->deadline, &segment);
	bool has_ended = !segment && !source->ran_dry;
	bool must_stop = deadline_has_passed(pipeline->deadline);
	uint64_t bytes_read = source->bytes_read - before;
	double spent = end_work(pipeline, start, err);
	pipeline->times.reading += spent / (double)pipeline->live_sources;
	pipeline->sources[index] = (struct source_state){ .has_ended = has_ended };
	pipeline->live_sources -= has_ended;
	pipeline->is_stopping |= must_stop;
	if (segment)
		pipeline->bytes_to_replace =
			MAX(pipeline->bytes_to_replace, 0) - (ssize_t)segment->size;
	*read = (struct read_slot){ .segment = segment, .bytes_read = bytes_read, .is_read = true };
}

static bool is_slow_to_read(const struct pipeline *pipeline, size_t index)
{
	const struct source *source = pipeline->recording->sources->pdata[index];
	return source->type->reads_take_long;
}

static bool try_read(struct pipeline *pipeline)
{
	if (!can_read(pipeline))
		return false;
	size_t index = source_in_turn(pipeline);
	pipeline->next_source = (index + 1) % pipeline->recording->sources->len;
	struct read_slot *read = &pipeline->reads[pipeline->reads_started++ % MOST_READ_AHEAD];
	*read = (struct read_slot){ 0 };
	read_segment(pipeline, index, read);
	return true;
}

// One worker gains nothing by reading ahead of itself.
static bool try_slow_read(struct pipeline *pipeline)
{
	return pool_size(pipeline->pool) > 1 && pipeline->live_sources &&
	       is_slow_to_read(pipeline, source_in_turn(pipeline)) && try_read(pipeline);
}

static bool try_scan(struct pipeline *pipeline)
{
	if (!can_scan(pipeline))
		return false;
	struct read_slot *read = &pipeline->reads[pipeline->scans_started++ % MOST_READ_AHEAD];
	struct segment *segment = read->segment;
	if (segment) {
		double start = begin_work(pipeline);
		if (segment->source->type->prepare)
			segment->source->type->prepare(segment->source);
		struct error *err = segment_probe(segment);
		if (!err)
			segment_scan(segment, &pipeline->recording->events, pipeline->sink->order);
		end_work(pipeline, start, err);
		pipeline->scanned_bytes += segment->size;
	}
	read->is_scanned = true;
	return true;
}

// A segment of small samples would be a long step, and a file has too few for many workers. What a
// sink writes may show where chunks end, so it gets them as they are.
static struct chunk *take_chunk(struct pipeline *pipeline)
{
	struct chunk *head = pipeline->writer ? NULL
					      : cut_off_head(g_queue_peek_head(&pipeline->ready),
							     RECORDS_PER_STEP);
	return head ?: g_queue_pop_head(&pipeline->ready);
}

static bool try_consume(struct pipeline *pipeline)
{
	if (!can_consume(pipeline))
		return false;
	struct chunk *chunk = take_chunk(pipeline);
	pipeline->ready_bytes -= chunk->bytes;
	pipeline->bytes_to_replace += (ssize_t)chunk->bytes;
	struct buffer *out = pipeline->writer ? ordered_writer_claim(pipeline->writer) : NULL;
	unsigned seat = pipeline->free_seats[--pipeline->free_seat_count].number;
	double start = begin_work(pipeline);
	struct error *err = chunk_prepare(chunk);
	if (!err)
		pipeline->sink->consume(pipeline->sink, seat, chunk, out);
	chunk_destroy(chunk);
	bool must_stop = deadline_has_passed(pipeline->deadline);
	end_work(pipeline, start, err);
	pipeline->free_seats[pipeline->free_seat_count++] = (struct seat){ seat, true };
	pipeline->is_stopping |= must_stop;
	if (out)
		ordered_writer_filled(pipeline->writer, out);
	return true;
}

// Not on a pipe: its program may still be running, and adding to the files that name its code.
static bool can_work_ahead(const struct pipeline *pipeline)
{
	if (!pipeline->sink->work_ahead || !pipeline->recording->total_size ||
	    !pipeline->live_sources)
		return false;
	size_t index = source_in_turn(pipeline);
	return pipeline->sources[index].is_busy && is_slow_to_read(pipeline, index);
}

static bool try_work_ahead(struct pipeline *pipeline)
{
	struct seat seat = pipeline->free_seats[pipeline->free_seat_count - 1];
	if (!seat.has_work_ahead || !can_work_ahead(pipeline))
		return false;
	pipeline->free_seat_count--;
	double start = begin_work(pipeline);
	seat.has_work_ahead = pipeline->sink->work_ahead(pipeline->sink, seat.number);
	end_work(pipeline, start, NULL);
	pipeline->free_seats[pipeline->free_seat_count++] = seat;
	return true;
}

static void wait_for_work(struct pipeline *pipeline, sem_t *alarm)
{
	pipeline->idle[pipeline->idle_count++] = alarm;
	unlock(pipeline);
	TEMP_FAILURE_RETRY(sem_wait(alarm));
	lock(pipeline);
	pipeline->is_waking = false;
}

static void work(void *context, size_t index G_GNUC_UNUSED, unsigned worker)
{
	struct pipeline *pipeline = context;
	lock(pipeline);
	while (!pipeline->error) {
		if (try_write(pipeline) || try_slow_read(pipeline) || try_ingest(pipeline) ||
		    try_scan(pipeline) || try_read(pipeline) || try_consume(pipeline) ||
		    try_work_ahead(pipeline))
			continue;
		if (!pipeline->busy_workers)
			break; // Nothing can be done, and nobody is left to change that.
		wait_for_work(pipeline, &pipeline->alarms[worker]);
	}
	while (pipeline->idle_count)
		sem_post(pipeline->idle[--pipeline->idle_count]);
	const struct step_times *times = &pipeline->times;
	double slowest =
		MAX(MAX(times->reading, times->ingesting), MAX(times->writing, times->locked));
	pool_set_critical_path(pipeline->pool, slowest, times->longest_step);
	unlock(pipeline);
}

void pipeline_destroy(struct pipeline *pipeline)
{
	for (uint64_t read = pipeline->reads_ingested; read < pipeline->reads_started; read++)
		segment_unref(pipeline->reads[read % MOST_READ_AHEAD].segment);
	for (struct chunk *chunk; (chunk = g_queue_pop_head(&pipeline->ready));)
		chunk_destroy(chunk);
	g_clear_pointer(&pipeline->writer, ordered_writer_destroy);
	ingest_destroy(pipeline->ingest);
	g_free(pipeline->sources);
	g_free(pipeline->idle);
	g_free(pipeline->free_seats);
	g_free(pipeline->alarms);
	pthread_mutex_destroy(&pipeline->lock);
	g_free(pipeline);
}

struct pipeline *pipeline_create(struct recording *recording, struct sink *sink,
				 struct progress *progress)
{
	const struct run *run = recording->run;
	struct pipeline *pipeline = g_new(struct pipeline, 1);
	*pipeline = (struct pipeline){
		.pool = run->pool,
		.recording = recording,
		.sink = sink,
		.progress = progress,
		.ingest = ingest_create(recording, sink->order),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.alarms = g_new(sem_t, pool_size(run->pool)),
		.idle = g_new(sem_t *, pool_size(run->pool)),
		.free_seats = g_new(struct seat, pool_size(run->pool)),
		.sources = g_new0(struct source_state, recording->sources->len),
		.live_sources = recording->sources->len,
		.writer = sink->write ? ordered_writer_create(pool_size(run->pool)) : NULL,
	};
	for (unsigned worker = 0; worker < pool_size(run->pool); worker++)
		sem_init(&pipeline->alarms[worker], 0, 0);
	return pipeline;
}

struct error *pipeline_advance(struct pipeline *pipeline, int64_t deadline)
{
	pipeline->deadline = deadline;
	pipeline->is_stopping = false;
	// The sink may have new tables by now.
	pipeline->free_seat_count = 0;
	for (unsigned seat = pool_size(pipeline->pool); seat--;)
		pipeline->free_seats[pipeline->free_seat_count++] = (struct seat){ seat, false };
	pipeline->times = (struct step_times){ 0 };
	pool_for(pipeline->pool, pool_size(pipeline->pool), work, pipeline);
	return TAKE(pipeline->error);
}

bool pipeline_has_ended(const struct pipeline *pipeline)
{
	return pipeline->is_all_ingested && pipeline_is_drained(pipeline);
}

void pipeline_catch_up(struct pipeline *pipeline)
{
	chunk_list chunks = { 0 };
	ingest_catch_up(pipeline->ingest, &chunks);
	add_ready(pipeline, chunks);
}

bool pipeline_is_drained(const struct pipeline *pipeline)
{
	return !pipeline->ready.length;
}

struct ingest *pipeline_ingest(const struct pipeline *pipeline)
{
	return pipeline->ingest;
}

struct peek {
	struct sink *sink;
	chunk_list chunks;
};

static void peek_at_chunk(void *context, size_t index, unsigned worker)
{
	struct peek *peek = context;
	peek->sink->consume(peek->sink, worker, peek->chunks.items[index], NULL);
	chunk_destroy(peek->chunks.items[index]);
}

void pipeline_peek(struct pipeline *pipeline, struct sink *sink)
{
	struct peek peek = { .sink = sink };
	ingest_begin_peek(pipeline->ingest);
	if (pipeline_is_drained(pipeline)) // Else the stop is at the first chunk that was left.
		ingest_peek(pipeline->ingest, &peek.chunks);
	pool_for(pipeline->pool, peek.chunks.count, peek_at_chunk, &peek);
	g_free(peek.chunks.items);
	if (sink->finish)
		sink->finish(sink, pipeline->ingest);
	ingest_end_peek(pipeline->ingest);
}

struct error *pipeline_run(struct recording *recording, struct sink *sink,
			   struct progress *progress)
{
	SCOPED(pipeline_destroy)
	struct pipeline *pipeline = pipeline_create(recording, sink, progress);
	struct error *err = pipeline_advance(pipeline, NO_DEADLINE);
	if (!err && sink->finish)
		sink->finish(sink, pipeline->ingest);
	return err;
}
