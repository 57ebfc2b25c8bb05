#include "output/system_calls/call_counts.h"

#include <inttypes.h>

#include "arch/system_calls.h"
#include "base/containers/intern.h"
#include "base/pages.h"
#include "base/threads/parallel_sort.h"
#include "ingest/header/record_command.h"
#include "output/system_calls/call_events.h"

#define LARGEST_ERRNO 4095

// Compared as bytes.
struct call_key {
	int32_t pid, tid;
	uint64_t number;
	uint32_t machine;
	uint32_t named_by; // 1 more than the index of an event that has the call's name, or 0.
};

// One worker's. A count has the number N of its key, and a span 2N + 1, or 2N + 2 if it failed.
struct counter {
	_Alignas(CACHE_LINE) struct span_lane *lane;
	struct intern_table keys;
	struct arena arena;
	VECTOR(struct call_count) counts;
	VECTOR(uint32_t) comms; // For each count, the index of its thread's name.
	uint64_t space_serial;	// Of the last task,
	uint16_t machine;	// and whose numbers that uses.
};

// Immutable while the pipeline runs, but for each worker's own counter, and the matcher.
struct counting {
	struct sink sink;
	const struct recording *recording;
	struct selection *selection;
	const struct call_event *events;
	struct span_matcher *matcher;
	struct counter *counters;
	struct call_counts *result;
};

static uint16_t machine_of(const struct counting *counting, struct counter *counter,
			   const struct task_view *task)
{
	uint64_t serial = address_space_serial(task->user);
	if (!counter->machine || serial != counter->space_serial)
		counter->machine = call_machine_of(counting->recording, task);
	counter->space_serial = serial;
	return counter->machine;
}

// A call that restores registers, as rt_sigreturn does, has neither a number nor a result.
static bool has_result(const struct call_event *event, const struct sample *sample, uint64_t call,
		       bool *is_error)
{
	uint64_t result;
	bool has_one = event->is_exit && call != ANY_SPAN_KEY &&
		       trace_field_integer(event->result, sample->raw, &result);
	*is_error = has_one && result >= (uint64_t)-LARGEST_ERRNO;
	return has_one;
}

// Returns the number of the call's count.
static uint32_t count_event(const struct counting *counting, struct counter *counter,
			    const struct chunk_item *item, const struct sample *sample,
			    uint64_t call)
{
	const struct call_event *event = &counting->events[item->event->index];
	const struct origin *origin = &sample->origin;
	int32_t id_mask = counting->result->is_total ? 0 : -1;
	const struct call_key key = { origin->pid & id_mask, origin->tid & id_mask, call,
				      machine_of(counting, counter, item->task),
				      event->name ? item->event->index + 1 : 0 };
	uint32_t number = intern(&counter->keys, &key, sizeof(key));
	struct call_count *count = VECTOR_REACH(&counter->counts, number);
	*VECTOR_REACH(&counter->comms, number) = item->task->name->index;
	count->last_time = origin->time;
	count->events++;
	return number;
}

static void consume(struct sink *sink, unsigned worker, const struct chunk *chunk,
		    struct buffer *out)
{
	const struct counting *counting = CONTAINER_OF(sink, struct counting, sink);
	struct counter *counter = &counting->counters[worker];
	struct selector *selector = selector_create(counting->selection, worker);
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		span_lane_note(counter->lane, &item);
		const struct call_event *event =
			item.event ? &counting->events[item.event->index] : NULL;
		if (!event || !span_side_has(&event->side, &item))
			continue;
		struct selected_sample found;
		enum verdict verdict = selector_accept(selector, &item, false, &found);
		if (verdict == VERDICT_NO_SAMPLE)
			continue;
		uint64_t call = span_side_key(&event->side, &found.sample);
		uint32_t number = UNCOUNTED_SPAN;
		bool is_error, returns = has_result(event, &found.sample, call, &is_error);
		if (verdict == VERDICT_ADMITTED) {
			uint32_t index = count_event(counting, counter, &item, &found.sample, call);
			counter->counts.items[index].returns += returns;
			counter->counts.items[index].errors += is_error;
			number = 2 * index + 1;
		}
		if (event->is_exit)
			span_lane_exit(counter->lane, &found.sample.origin, call, is_error);
		else
			span_lane_enter(counter->lane, &found.sample.origin, call, number);
	}
	span_lane_summarise(counter->lane, chunk, out);
}

static struct error *join(struct sink *sink, const struct buffer *summary)
{
	span_matcher_join(CONTAINER_OF(sink, struct counting, sink)->matcher, summary);
	return NULL;
}

static void add_times(struct call_count *sum, const struct call_count *more)
{
	if (more->timed)
		sum->least = sum->timed ? MIN(sum->least, more->least) : more->least;
	sum->most = MAX(sum->most, more->most);
	sum->timed += more->timed;
	sum->timed_errors += more->timed_errors;
	sum->total += more->total;
	sum->squares += more->squares;
}

static void take_span(void *context, size_t worker, struct moment span)
{
	const struct counting *counting = context;
	uint64_t length = span.period;
	add_times(&counting->counters[worker].counts.items[(span.number - 1) / 2],
		  &(struct call_count){ .timed = 1,
					.timed_errors = (span.number - 1) % 2,
					.total = length,
					.least = length,
					.most = length,
					.squares = (unsigned __int128)length * length });
}

static const char *name_of(const struct counting *counting, const struct call_key *key)
{
	if (key->named_by)
		return arena_strdup(&counting->result->arena,
				    counting->events[key->named_by - 1].name);
	g_autofree char *name =
		system_call_name((uint16_t)key->machine, key->number)
			?: g_strdup_printf("syscall_%" PRId64, (int64_t)key->number);
	return arena_strdup(&counting->result->arena, name);
}

static int compare_counts(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct call_count *a = left, *b = right;
	return COMPARE(a->tid, b->tid) ?: COMPARE(a->pid, b->pid) ?: strcmp(a->name, b->name) ?:
		COMPARE(a->last_time, b->last_time) ?: strcmp(a->comm, b->comm);
}

static void add_up_equals(struct call_counts *counts)
{
	struct call_count *all = counts->all.items;
	size_t kept = 0;
	for (size_t i = 0; i < counts->all.count; i++) {
		struct call_count count = all[i];
		const struct call_count *earlier = kept ? &all[kept - 1] : NULL;
		if (earlier && earlier->tid == count.tid && earlier->pid == count.pid &&
		    strcmp(earlier->name, count.name) == 0) {
			count.events += earlier->events;
			count.returns += earlier->returns;
			count.errors += earlier->errors;
			add_times(&count, earlier);
			kept--;
		}
		all[kept++] = count;
	}
	counts->all.count = kept;
}

static void time_calls(struct counting *counting, uint64_t last_time)
{
	const struct recording *recording = counting->recording;
	if (record_command_of(recording).lacks_cpus) {
		warnings_add(recording->run->warnings, WARNING_NOTICE,
			     "no call in %s can be timed: " ONLY_SOME_CPUS, recording->name);
		return;
	}
	unsigned workers = pool_size(recording->run->pool);
	g_autofree struct span_lane **lanes = g_new(struct span_lane *, workers);
	for (unsigned worker = 0; worker < workers; worker++)
		lanes[worker] = counting->counters[worker].lane;
	const struct span_replay replay = { lanes, workers, .take = take_span,
					    .context = counting };
	span_matcher_replay(counting->matcher, recording, last_time, &replay);
}

static void finish(struct sink *sink, const struct ingest *ingest)
{
	struct counting *counting = CONTAINER_OF(sink, struct counting, sink);
	struct call_counts *result = counting->result;
	struct pool *pool = counting->recording->run->pool;
	time_calls(counting, ingest_last_time(ingest));
	for (unsigned worker = 0; worker < pool_size(pool); worker++) {
		const struct counter *counter = &counting->counters[worker];
		for (uint32_t i = 0; i < counter->counts.count; i++) {
			const struct call_key *key = interned(&counter->keys, i);
			struct call_count *count = VECTOR_PUSH(&result->all);
			*count = counter->counts.items[i];
			count->pid = key->pid;
			count->tid = key->tid;
			count->name = name_of(counting, key);
			count->comm =
				arena_strdup(&result->arena,
					     ingest_thread_name(ingest, counter->comms.items[i]));
		}
	}
	parallel_sort(pool, result->all.items, result->all.count, sizeof(struct call_count),
		      compare_counts, NULL);
	add_up_equals(result);
}

struct error *call_counts_make(struct recording *recording, struct selection *selection,
			       bool is_total, struct progress *progress, struct call_counts *ret)
{
	*ret = (struct call_counts){ .is_total = is_total };
	g_autofree struct call_event *events = NULL;
	struct error *err = call_events_find(recording, &events);
	if (err)
		return err;
	unsigned workers = pool_size(recording->run->pool);
	SCOPED(span_matcher_destroy)
	struct span_matcher *matcher = span_matcher_create(&recording->events, SPANS_NEVER_NEST);
	g_autofree struct counter *counters = pages_alloc_zeroed(workers * sizeof(*counters));
	for (struct counter *counter = counters; counter < counters + workers; counter++) {
		counter->lane = span_matcher_add_lane(matcher);
		intern_table_init(&counter->keys, &counter->arena);
	}
	struct counting counting = {
		.sink = { CHUNKS_IN_TIME_ORDER, consume, join, .finish = finish },
		.recording = recording,
		.selection = selection,
		.events = events,
		.matcher = matcher,
		.counters = counters,
		.result = ret,
	};
	err = pipeline_run(recording, &counting.sink, progress);
	for (struct counter *counter = counters; counter < counters + workers; counter++) {
		intern_table_deinit(&counter->keys);
		arena_deinit(&counter->arena);
		g_free(counter->counts.items);
		g_free(counter->comms.items);
	}
	timings_end_pass(recording->run->timings, "system calls");
	return err;
}

void call_counts_deinit(struct call_counts *counts)
{
	g_free(counts->all.items);
	arena_deinit(&counts->arena);
}
