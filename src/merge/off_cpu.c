#include "merge/off_cpu.h"

#include "base/parallel_sort.h"
#include "base/search.h"
#include "ingest/side_band.h"
#include "merge/tally.h"

static bool marks_switches(const struct event *event)
{
	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
	return event->attr.type == PERF_TYPE_TRACEPOINT &&
	       g_str_has_prefix(event->name, "sched:sched_switch");
}

struct error *off_cpu_find_event(const struct recording *recording, const struct event **ret)
{
	const char *lack = "samples of sched:sched_switch";
	bool has_switches = false;
	for (size_t i = 0; i < recording->events.all.count; i++)
		has_switches |= recording->events.all.items[i].attr.context_switch;
	for (size_t i = 0; i < recording->events.all.count; i++) {
		const struct event *event = *ret = &recording->events.all.items[i];
		if (!marks_switches(event))
			continue;
		if (!has_switches)
			lack = "switch events";
		else if (!event_has(event, PERF_SAMPLE_TID | PERF_SAMPLE_TIME))
			lack = "the thread and time of each sample";
		else if (event->attr.freq || event->attr.sample_period > 1)
			lack = "a sample of every context switch";
		else
			return NULL;
	}
	return error_format("--off-cpu needs %s, which %s lacks; record with `perf record -e "
			    "sched:sched_switch --switch-events --call-graph dwarf`",
			    lack, recording->name);
}

void switch_log_deinit(struct switch_log *log)
{
	g_free(log->switches.items);
	g_free(log->naps.items);
}

bool switch_log_read(struct switch_log *log, const struct event *nap_event,
		     const struct chunk_item *item)
{
	const struct record *record = item->record;
	if (!item->event)
		return false;
	struct origin origin;
	struct task_record task;
	// A new thread starts switched out, so it cannot end the last nap of one that had its id.
	if (record->type == PERF_RECORD_FORK && task_record_decode(record, &task) &&
	    !task.is_made_up && origin_decode(item->layout, record, &origin))
		*VECTOR_PUSH(&log->switches) =
			(struct thread_switch){ origin.time, task.tid, .is_out = true };
	bool is_switch =
		record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
	if (is_switch && origin_decode(item->layout, record, &origin) && origin.tid > 0)
		*VECTOR_PUSH(&log->switches) =
			(struct thread_switch){ origin.time, origin.tid,
						record->misc & PERF_RECORD_MISC_SWITCH_OUT };
	return !is_switch && item->event == nap_event;
}

bool switch_log_add_nap(struct switch_log *log, const struct event *event,
			const struct origin *origin, bool is_in_histogram)
{
	if (origin->tid <= 0)
		return false;
	*VECTOR_PUSH(&log->naps) = (struct nap){ .start = origin->time,
						 .tid = origin->tid,
						 .event = (uint16_t)event->index,
						 .is_in_histogram = is_in_histogram };
	return true;
}

// Tasks read `switches`, and each writes the tally of its index.
struct weighing {
	struct tally *const *tallies;
	VECTOR(struct thread_switch) switches; // Of all workers, sorted.
};

static int compare_switches(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct thread_switch *a = left, *b = right;
	return COMPARE(a->tid, b->tid) ?: COMPARE(a->time, b->time) ?: COMPARE(b->is_out, a->is_out);
}

// The sample is followed by its own switch out. After a second one, the switch in was lost.
static void find_end(const struct weighing *weighing, struct nap *nap)
{
	const struct thread_switch *switches = weighing->switches.items;
	struct thread_switch start = { nap->start, nap->tid, .is_out = true };
	size_t count = weighing->switches.count;
	size_t at = PARTITION_POINT(i, 0, count, compare_switches(&switches[i], &start, NULL) < 0);
	at += at < count && switches[at].is_out;
	nap->has_ended = at < count && switches[at].tid == nap->tid && !switches[at].is_out;
	nap->length = nap->has_ended ? switches[at].time - nap->start : 0;
}

static void weigh_tally(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct weighing *weighing = context;
	struct tally *tally = weighing->tallies[index];
	struct histogram *histogram = &tally->histogram;
	for (size_t i = 0; i < histogram->items.count; i++)
		histogram->items.items[i].entry->samples = histogram->items.items[i].entry->period =
			0;
	for (size_t i = 0; i < tally->switches.naps.count; i++)
		tally->totals[tally->switches.naps.items[i].event] = (struct event_total){ 0 };

	const uint32_t *next_item = histogram->item_of_sample.items;
	for (size_t i = 0; i < tally->switches.naps.count; i++) {
		struct nap *nap = &tally->switches.naps.items[i];
		find_end(weighing, nap);
		tally->totals[nap->event].samples += nap->has_ended;
		tally->totals[nap->event].period += nap->length;
		if (!nap->is_in_histogram)
			continue;
		uint32_t item = *next_item++;
		histogram->items.items[item].entry->samples += nap->has_ended;
		histogram->items.items[item].entry->period += nap->length;
		if (nap->has_ended && histogram->moments)
			moment_writer_add(histogram->moments,
					  (struct moment){ nap->start, nap->length, item });
	}
}

void off_cpu_weigh(const struct run *run, struct tally *const *tallies, size_t count)
{
	struct weighing weighing = { .tallies = tallies };
	for (size_t i = 0; i < count; i++)
		for (size_t at = 0; at < tallies[i]->switches.switches.count; at++)
			*VECTOR_PUSH(&weighing.switches) = tallies[i]->switches.switches.items[at];
	parallel_sort(run->pool, weighing.switches.items, weighing.switches.count,
		      sizeof(struct thread_switch), compare_switches, NULL);
	pool_for(run->pool, count, weigh_tally, &weighing);
	g_free(weighing.switches.items);

	uint64_t endless = 0;
	for (size_t i = 0; i < count; i++)
		for (size_t at = 0; at < tallies[i]->switches.naps.count; at++)
			endless += !tallies[i]->switches.naps.items[at].has_ended;
	warnings_count(run->warnings, WARNING_NOTICE, endless,
		       "sleeps left out, as the recording does not hold their end");
}
