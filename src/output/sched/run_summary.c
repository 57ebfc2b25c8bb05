#include "output/sched/run_summary.h"

#include <inttypes.h>
#include <math.h>

#include "base/search.h"
#include "base/text.h"
#include "ingest/header/cpu_counts.h"
#include "output/sched/sched_text.h"

#define TASK_WIDTH 30

// That of the mean, in percent of the mean, as perf has it.
static double standard_error(const struct time_stats *stats)
{
	if (stats->count < 2 || !stats->total)
		return 0;
	double count = (double)stats->count, mean = (double)stats->total / count;
	double variance = ((double)stats->squares - mean * (double)stats->total) / (count - 1);
	return 100 * sqrt(MAX(variance, 0) / count) / mean;
}

static void append_runs(struct buffer *out, const struct thread_totals *totals, uint64_t unknown)
{
	const struct time_stats *runs = &totals->runs;
	append_milliseconds(out, runs->count ? runs->shortest : unknown, 6);
	buffer_append_string(out, " ");
	append_milliseconds(out, runs->count ? runs->total / runs->count : unknown, 6);
	buffer_append_string(out, " ");
	append_milliseconds(out, runs->count ? runs->longest : unknown, 6);
	buffer_printf(out, "  %5.2f   %5" PRIu64, standard_error(runs), totals->migrations);
}

static void append_waits(struct buffer *out, const struct thread_totals *totals,
			 const struct sched_rules *rules, uint64_t unknown)
{
	const uint64_t waits[] = { totals->asleep, totals->uninterruptible, totals->preempted };
	for (size_t i = 0; i < G_N_ELEMENTS(waits); i++) {
		append_milliseconds(out, rules->lacks_cpus ? unknown : waits[i], 6);
		buffer_append_string(out, " ");
	}
	bool lacks_all = rules->lacks_cpus || (totals->unknown_delays && !totals->delays.count);
	append_milliseconds(out, lacks_all ? unknown : totals->delays.total, 6);
	if (totals->unknown_delays && unknown == UNKNOWN_TIME)
		buffer_printf(out, " unknown: %" PRIu64, totals->unknown_delays);
}

static void append_thread(struct buffer *out, const struct sched_thread *thread,
			  const struct sched_rules *rules, struct summary_style style)
{
	const struct thread_totals *totals = &thread->totals;
	g_autofree char *label = task_label(&thread->task);
	append_padding(out, ' ', TASK_WIDTH, (size_t)text_columns(label));
	buffer_printf(out, "%s   %5d  %9" PRIu64 " ", label, thread->parent, totals->switches);
	append_milliseconds(out, totals->runs.count ? totals->runs.total : style.unknown_time, 8);
	if (style.shows_waits)
		append_waits(out, totals, rules, style.unknown_time);
	else
		append_runs(out, totals, style.unknown_time);
	buffer_append_string(out, "\n");
}

static void append_heading(struct buffer *out, struct summary_style style)
{
	bool shows_waits = style.shows_waits;
	const char *kind = shows_waits ? "Wait-time" : "Runtime";
	const char *titles =
		shows_waits
			? " sched-in     run-time      sleep      iowait     preempt       delay"
			: " sched-in     run-time    min-run     avg-run     max-run  stddev  "
			  "migrations";
	if (style.is_of_idling) {
		kind = "Idle-time";
		titles = "sched-out    idle-time   min-idle    avg-idle    max-idle  stddev  "
			 "migrations";
	}
	buffer_printf(out, "\n%s summary\n%*s  parent  %s\n", kind, TASK_WIDTH, "comm", titles);
	buffer_printf(out,
		      "%*s            (count)       (msec)     (msec)      (msec)      (msec)%s\n",
		      TASK_WIDTH, "", shows_waits ? "       (msec)" : "       %");
	append_repeated(out, '-', 117);
	buffer_append_string(out, "\n");
}

// With the stretches before its first switch and after its last.
static uint64_t idle_time(const struct sched_thread *idle, const struct sched_rules *rules,
			  struct time_range span)
{
	uint64_t time = idle->totals.runs.total, since = idle->clock.running_since;
	if (since && since < span.last && !loss_list_touches(rules->losses, since, span.last))
		time += span.last - MAX(since, span.first);
	uint64_t until = MIN(idle->first_left_at, span.last);
	if (until > span.first && !loss_list_touches(rules->losses, span.first, until))
		time += until - span.first;
	return time;
}

static bool admits_cpu(const struct sched_rules *rules, uint32_t cpu)
{
	return rules_admit_step(rules, &(struct step){ rules->window.first, .cpu = cpu });
}

static void append_idle_times(struct buffer *out, const GPtrArray *threads,
			      const struct sched_rules *rules, struct time_range span)
{
	buffer_append_string(out, "\nIdle stats:\n");
	for (unsigned i = threads->len; i--;) {
		const struct sched_thread *idle = threads->pdata[i];
		if (idle->task.tid || !admits_cpu(rules, key_cpu(idle->key)))
			continue;
		uint64_t time = idle_time(idle, rules, span);
		buffer_printf(out, "    CPU %2u idle for ", key_cpu(idle->key));
		append_milliseconds(out, time, 6);
		buffer_printf(out, " msec  (%6.2f%%)\n",
			      100 * (double)time / (double)MAX(span.last - span.first, 1));
	}
}

static int compare_threads(const void *left, const void *right)
{
	const struct sched_thread *const *a = left, *const *b = right;
	return COMPARE((*a)->key, (*b)->key);
}

static void append_totals(struct buffer *out, const struct recording *recording, size_t count,
			  const struct thread_totals *sum, struct time_range span)
{
	buffer_printf(out, "\n    Total number of unique tasks: %zu\n", count);
	buffer_printf(out, "Total number of context switches: %" PRIu64 "\n", sum->switches);
	buffer_append_string(out, "           Total run time (msec): ");
	append_milliseconds(out, sum->runs.total, 2);
	buffer_append_string(out, "\n    Total scheduling time (msec): ");
	append_milliseconds(out, span.last - span.first, 2);
	buffer_printf(out, " (x %u)\n", recording_cpus(recording).online);
}

void run_summary_append(struct buffer *out, const struct recording *recording,
			const struct sched_rules *rules, const struct sched_result *result,
			struct summary_style style)
{
	g_autoptr(GPtrArray) threads = g_ptr_array_new();
	for (size_t i = 0; i < result->threads.count; i++)
		g_ptr_array_add(threads, &result->threads.items[i]);
	g_ptr_array_sort(threads, compare_threads);
	append_heading(out, style);
	struct thread_totals sum = { 0 };
	size_t count = 0;
	for (unsigned i = 0; i < threads->len; i++) {
		const struct sched_thread *thread = threads->pdata[i];
		if (!thread->task.tid || !thread->totals.switches)
			continue;
		append_thread(out, thread, rules, style);
		thread_totals_add(&sum, &thread->totals);
		count++;
	}
	struct time_range span = { .last = MIN(result->span.last, rules->window.last) };
	span.first = MIN(MAX(result->span.first, rules->window.first), span.last);
	if (result->is_system_wide && !rules->priorities &&
	    rules_admit_task(rules, &(struct sched_task){ 0 }))
		append_idle_times(out, threads, rules, span);
	append_totals(out, recording, count, &sum, span);
}
