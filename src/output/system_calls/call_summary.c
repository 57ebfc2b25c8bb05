#include "output/system_calls/call_summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"

#define NS_PER_MS 1e6

// A thread's calls, or those of all.
struct call_table {
	struct call_count *rows;
	size_t count;
	uint64_t events;
};

static int compare_rows(const void *left, const void *right)
{
	const struct call_count *a = left, *b = right;
	return COMPARE(b->total, a->total) ?: strcmp(a->name, b->name);
}

// As in perf, the busiest comes last, where the terminal stops.
static int compare_tables(const void *left, const void *right)
{
	const struct call_table *a = left, *b = right;
	return COMPARE(a->events, b->events) ?: COMPARE(a->rows, b->rows);
}

// The standard error of the mean, in percent of it.
static double spread_of(const struct call_count *row)
{
	if (row->timed < 2 || !row->total)
		return 0;
	long double count = row->timed, mean = row->total / count;
	long double variance = ((long double)row->squares - mean * row->total) / (count - 1);
	return (double)(100 * sqrtl(MAX(variance, 0) / count) / mean);
}

static void append_row(struct buffer *out, const struct call_count *row)
{
	// A filter may pass a call's enter and not its exit.
	uint64_t calls = MAX(row->returns, row->timed);
	uint64_t errors = row->timed > row->returns ? row->timed_errors : row->errors;
	if (!calls)
		return;
	g_autofree char *name = text_printable(row->name);
	buffer_printf(out, "   %-15s %8" PRIu64 " %6" PRIu64, name, calls, errors);
	if (!row->timed) {
		buffer_append_string(out, "       N/A       N/A       N/A       N/A        N/A\n");
		return;
	}
	double total = (double)row->total / NS_PER_MS;
	buffer_printf(out, " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n", total,
		      (double)row->least / NS_PER_MS, total / (double)row->timed,
		      (double)row->most / NS_PER_MS, spread_of(row));
}

static void append_rows(struct buffer *out, const struct call_table *table)
{
	buffer_append_string(out, "   syscall            calls  errors  total       min       avg  "
				  "     max       stddev\n"
				  "                                     (msec)    (msec)    (msec) "
				  "   (msec)        (%)\n"
				  "   --------------- --------  ------ -------- --------- "
				  "--------- ---------     ------\n");
	qsort(table->rows, table->count, sizeof(*table->rows), compare_rows);
	for (size_t i = 0; i < table->count; i++)
		append_row(out, &table->rows[i]);
	buffer_append_string(out, "\n\n");
}

static void append_thread(struct buffer *out, const struct call_table *table, uint64_t all_events)
{
	const struct call_count *latest = table->rows;
	for (size_t i = 1; i < table->count; i++)
		if (table->rows[i].last_time > latest->last_time)
			latest = &table->rows[i];
	buffer_append_string(out, " ");
	text_append_printable(out, latest->comm);
	buffer_printf(out, " (%" PRId32 "), %" PRIu64 " events, %.1f%%\n\n", latest->tid,
		      table->events, 100.0 * (double)table->events / (double)all_events);
	append_rows(out, table);
}

void call_summary_append(struct buffer *out, const struct call_counts *counts)
{
	g_autofree struct call_count *rows =
		g_memdup2(counts->all.items, counts->all.count * sizeof(*rows));
	g_autoptr(GArray) tables = g_array_new(FALSE, TRUE, sizeof(struct call_table));
	uint64_t all_events = 0;
	for (size_t i = 0; i < counts->all.count; i++) {
		if (!i || rows[i].tid != rows[i - 1].tid || rows[i].pid != rows[i - 1].pid)
			g_array_append_vals(tables, &(struct call_table){ .rows = &rows[i] }, 1);
		struct call_table *table =
			&g_array_index(tables, struct call_table, tables->len - 1);
		table->count++;
		table->events += rows[i].events;
		all_events += rows[i].events;
	}
	g_array_sort(tables, compare_tables);
	buffer_append_string(out, "\n Summary of events:\n\n");
	for (unsigned i = 0; i < tables->len; i++) {
		const struct call_table *table = &g_array_index(tables, struct call_table, i);
		if (!counts->is_total) {
			append_thread(out, table, all_events);
			continue;
		}
		buffer_printf(out, " total, %" PRIu64 " events\n\n", table->events);
		append_rows(out, table);
	}
}
