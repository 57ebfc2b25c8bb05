#include "merge/off_cpu.h"

#include "base/advice.h"
#include "base/search.h"
#include "base/threads/parallel_sort.h"
#include "ingest/format/side_band.h"
#include "ingest/header/record_command.h"
#include "ingest/recording_end.h"
#include "merge/tally.h"

// At equal times, they are taken to have happened in this order.
enum switch_kind {
	SWITCH_OLD_THREAD, // perf found it when the recording began.
	SWITCH_NEW_THREAD, // The id passes to another thread.
	SWITCH_IN,
	SWITCH_SAMPLE,
	SWITCH_OUT,
	SWITCH_EXIT,
};

struct thread_switch {
	uint64_t time;
	int32_t tid;
	uint8_t kind;	 // An enum switch_kind.
	bool has_exited; // By then. Known once all switches are sorted.
};

struct sleep {
	uint64_t start, length;
	int32_t tid;
	uint16_t event;
	bool is_in_histogram; // Those that are have its `item_of_sample`, in the same order.
};

// A tally's state.
struct switch_log {
	VECTOR(struct thread_switch) switches;
	VECTOR(struct sleep) sleeps;
	bool is_cpu_wide;
	uint64_t unended_sleeps, lost_sleeps; // Counted on weighing.
};

static bool marks_switches(const struct event *event)
{
	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
	return event->attr.type == PERF_TYPE_TRACEPOINT &&
	       g_str_has_prefix(event->name, "sched:sched_switch");
}

struct lack {
	const char *what, *why; // `what` is NULL if nothing is lacking.
};

static struct lack lack_of(const struct event *event, bool has_switch_records)
{
	if (why_event_skips(event))
		return (struct lack){ "a sample of every context switch", why_event_skips(event) };
	if (!has_switch_records)
		return (struct lack){ "switch events", "" };
	if (!event_has(event, PERF_SAMPLE_TID | PERF_SAMPLE_TIME))
		return (struct lack){ "the thread and time of each sample", "" };
	return (struct lack){ 0 };
}

struct error *off_cpu_find_event(const struct recording *recording, const struct event **ret)
{
	const struct event *events = recording->events.all.items;
	const struct event *end = events + recording->events.all.count;
	struct lack lack = { "samples of sched:sched_switch", "" };
	bool has_switch_records = event_list_has_switch_records(&recording->events);
	for (*ret = events; *ret < end; ++*ret) {
		if (marks_switches(*ret))
			lack = lack_of(*ret, has_switch_records);
		if (!lack.what)
			return NULL;
	}
	for (*ret = events; *ret < end; ++*ret)
		if ((*ret)->is_off_cpu_time)
			return NULL;
	return error_format("%s needs %s, which %s lacks%s; record with `perf record -e "
			    "sched:sched_switch --switch-events --call-graph dwarf`%s",
			    setting_name(SETTING_OFF_CPU), lack.what, recording->name, lack.why,
			    advice_text(ADVICE_RECORD_WAITS));
}

static void switch_log_copy(void *to, const void *from)
{
	struct switch_log *copy = to;
	const struct switch_log *log = from;
	copy->is_cpu_wide = log->is_cpu_wide;
	for (size_t i = 0; i < log->switches.count; i++)
		*VECTOR_PUSH(&copy->switches) = log->switches.items[i];
	for (size_t i = 0; i < log->sleeps.count; i++)
		*VECTOR_PUSH(&copy->sleeps) = log->sleeps.items[i];
}

static void switch_log_deinit(void *state)
{
	struct switch_log *log = state;
	g_free(log->switches.items);
	g_free(log->sleeps.items);
}

// Fills in the kind, and the thread if that is not the record's own. False if it is no switch.
static bool read_switch(const struct record *record, struct thread_switch *ret)
{
	struct task_record task;
	struct comm_record comm;
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		ret->kind = SWITCH_SAMPLE;
		return true;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		ret->kind = record->misc & PERF_RECORD_MISC_SWITCH_OUT ? SWITCH_OUT : SWITCH_IN;
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		if (!task_record_decode(record, &task) || task.is_made_up)
			return false;
		ret->kind = record->type == PERF_RECORD_FORK ? SWITCH_NEW_THREAD : SWITCH_EXIT;
		ret->tid = task.tid;
		return true;
	case PERF_RECORD_COMM:
		if (!comm_record_decode(record, &comm))
			return false;
		// A thread that calls exec takes over the id of the main one.
		ret->kind = comm.is_exec ? SWITCH_NEW_THREAD : SWITCH_OLD_THREAD;
		ret->tid = comm.tid;
		// perf names the command that it is about to start, even one that it does not
		// watch.
		return comm.is_exec || (!ret->time && strcmp(comm.name, "perf-exec") != 0);
	default:
		return false;
	}
}

// Logs the item if it is a switch. Returns whether it may be the sample that starts a sleep.
static bool switch_log_read(struct switch_log *log, const struct event *sleep_event,
			    const struct chunk_item *item)
{
	bool is_sample = item->record->type == PERF_RECORD_SAMPLE;
	struct origin origin;
	if (!item->event || (is_sample && item->event != sleep_event) ||
	    !origin_decode(item->layout, item->record, &origin))
		return false;
	log->is_cpu_wide |= item->record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	struct thread_switch found = { .time = origin.time, .tid = origin.tid };
	if (read_switch(item->record, &found) && found.tid > 0)
		*VECTOR_PUSH(&log->switches) = found;
	return is_sample;
}

static void add_sleeps(struct tally *tally, const struct chunk *chunk)
{
	struct switch_log *log = tally->state;
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		if (!switch_log_read(log, tally->options->sleep_event, &item))
			continue;
		struct selected_sample found;
		enum verdict verdict = tally_select(tally, &item, &found);
		// An idle CPU's thread does not wait for anything.
		if (verdict < VERDICT_REJECTED || found.sample.origin.tid <= 0)
			continue;
		*VECTOR_PUSH(&log->sleeps) = (struct sleep){
			.start = found.sample.origin.time,
			.tid = found.sample.origin.tid,
			.event = (uint16_t)item.event->index,
			.is_in_histogram = verdict == VERDICT_ADMITTED,
		};
		tally_add_sample(tally, &item, &found, verdict, 0);
	}
}

// Tasks only read it, and each writes the tally of its index.
struct weighing {
	struct tally *const *tallies;
	VECTOR(struct thread_switch) switches; // Of all workers, sorted.
	uint64_t end;			       // Of the recording.
	bool sees_all_cpus; // Else a thread that does not come back may be running on another.
};

static int compare_switches(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct thread_switch *a = left, *b = right;
	return COMPARE(a->tid, b->tid) ?: COMPARE(a->time, b->time) ?: COMPARE(a->kind, b->kind);
}

// Sets the sleep's length. False if it is no sleep, or one of unknown length.
static bool measure(const struct weighing *weighing, struct sleep *sleep, struct switch_log *log)
{
	const struct thread_switch *switches = weighing->switches.items;
	struct thread_switch start = { sleep->start, sleep->tid, .kind = SWITCH_SAMPLE };
	size_t count = weighing->switches.count;
	size_t next =
		PARTITION_POINT(i, 0, count, compare_switches(&switches[i], &start, NULL) <= 0);
	bool has_exited = next && switches[next - 1].has_exited;
	next += next < count && switches[next].kind == SWITCH_OUT; // The sample's own.
	bool is_last = next == count || switches[next].tid != sleep->tid;
	if (!is_last && switches[next].kind == SWITCH_IN) {
		sleep->length = switches[next].time - sleep->start;
		return true;
	}
	// A thread is switched out once more after its EXIT record, for good.
	if (has_exited)
		return false;
	if (!is_last || !weighing->sees_all_cpus) {
		log->lost_sleeps++;
		return false;
	}
	sleep->length = weighing->end - MIN(weighing->end, sleep->start);
	log->unended_sleeps++;
	return true;
}

static void weigh_tally(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct weighing *weighing = context;
	struct tally *tally = weighing->tallies[index];
	struct switch_log *log = tally->state;
	struct histogram *histogram = &tally->histogram;
	tally_clear_weights(tally);
	const uint32_t *next_item = histogram->item_of_sample.items;
	for (size_t i = 0; i < log->sleeps.count; i++) {
		struct sleep *sleep = &log->sleeps.items[i];
		bool counts = measure(weighing, sleep, log);
		tally->totals[sleep->event].samples += counts;
		tally->totals[sleep->event].period += sleep->length;
		if (!sleep->is_in_histogram)
			continue;
		uint32_t item = *next_item++;
		if (counts)
			histogram_weigh(histogram,
					(struct moment){ sleep->start, sleep->length, item });
	}
}

// Returns the time of the earliest.
static uint64_t gather_switches(struct pool *pool, struct weighing *weighing, size_t tally_count)
{
	for (size_t i = 0; i < tally_count; i++) {
		const struct switch_log *log = weighing->tallies[i]->state;
		for (size_t at = 0; at < log->switches.count; at++)
			*VECTOR_PUSH(&weighing->switches) = log->switches.items[at];
	}
	struct thread_switch *switches = weighing->switches.items;
	parallel_sort(pool, switches, weighing->switches.count, sizeof(*switches), compare_switches,
		      NULL);
	uint64_t earliest = UINT64_MAX;
	for (size_t i = 0; i < weighing->switches.count; i++) {
		bool is_same_thread = i && switches[i - 1].tid == switches[i].tid &&
				      switches[i].kind != SWITCH_NEW_THREAD;
		switches[i].has_exited = switches[i].kind == SWITCH_EXIT ||
					 (is_same_thread && switches[i - 1].has_exited);
		if (switches[i].time)
			earliest = MIN(earliest, switches[i].time);
	}
	return earliest;
}

// Those that were not seen to run before their first switch in, if they have any.
static uint64_t count_early_sleepers(const struct weighing *weighing)
{
	const struct thread_switch *switches = weighing->switches.items;
	uint64_t sleepers = 0;
	for (size_t i = 0, count = weighing->switches.count; i < count; i++)
		sleepers += switches[i].kind == SWITCH_OLD_THREAD &&
			    (i + 1 == count || switches[i + 1].tid != switches[i].tid ||
			     switches[i + 1].kind == SWITCH_IN);
	return sleepers;
}

// In nanoseconds. A sleep whose end was lost is taken out, and warned of.
static void weigh_sleeps(const struct recording *recording, uint64_t last_time,
			 struct tally *const *tallies, size_t count)
{
	const struct run *run = recording->run;
	bool is_cpu_wide = false;
	for (size_t i = 0; i < count; i++)
		is_cpu_wide |= ((const struct switch_log *)tallies[i]->state)->is_cpu_wide;
	struct weighing weighing = {
		.tallies = tallies,
		.sees_all_cpus = !is_cpu_wide || !record_command_of(recording).has_cpu_list,
	};
	uint64_t first_time = gather_switches(run->pool, &weighing, count);
	struct recording_end end = recording_end_of(
		recording, (struct time_range){ first_time, last_time }, is_cpu_wide);
	weighing.end = end.time;
	pool_for(run->pool, count, weigh_tally, &weighing);
	warnings_count(run->warnings, WARNING_NOTICE, count_early_sleepers(&weighing),
		       "sleeps left out, as they began before the recording and have no stack");
	g_free(weighing.switches.items);
	for (size_t i = 0; i < count; i++) {
		const struct switch_log *log = tallies[i]->state;
		warnings_count(run->warnings, WARNING_NOTICE, log->lost_sleeps,
			       "sleeps left out, as the recording does not hold their end");
		warnings_count(run->warnings, WARNING_NOTICE, log->unended_sleeps,
			       "sleeps that outlast the recording, counted up to %s", end.evidence);
	}
}

const struct observation_kind observed_sleeps = {
	.add_chunk = add_sleeps,
	.state_size = sizeof(struct switch_log),
	.state_copy = switch_log_copy,
	.state_deinit = switch_log_deinit,
	.weigh = weigh_sleeps,
};
