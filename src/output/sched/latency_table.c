#include "output/sched/latency_table.h"

#include <inttypes.h>

#include "base/search.h"
#include "base/text.h"
#include "output/sched/sched_text.h"

#define TASK_WIDTH 24

struct latency_row {
	const char *name;
	int32_t tid; // The highest of its threads.
	size_t thread_count;
	struct thread_totals totals; // The time that it ran is in `on_cpu`.
};

static GArray *make_rows(const struct sched_events *events, const struct sched_result *result,
			 bool by_thread)
{
	GArray *rows = g_array_new(FALSE, TRUE, sizeof(struct latency_row));
	g_autoptr(GHashTable) number_by_name = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < result->threads.count; i++) {
		const struct sched_thread *thread = &result->threads.items[i];
		struct thread_totals totals = thread->totals;
		totals.on_cpu = events->has_runtimes ? totals.charged : totals.on_cpu;
		if (!thread->task.tid ||
		    (!totals.delays.count && !totals.unknown_delays && !totals.on_cpu))
			continue;
		const char *name = thread->task.name ?: "";
		unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(number_by_name, name));
		if (!number || by_thread || !*name) {
			number = g_array_set_size(rows, rows->len + 1)->len;
			g_hash_table_insert(number_by_name, (void *)name, GUINT_TO_POINTER(number));
		}
		struct latency_row *row = &g_array_index(rows, struct latency_row, number - 1);
		row->name = name;
		row->tid = MAX(row->tid, thread->task.tid);
		row->thread_count++;
		thread_totals_add(&row->totals, &totals);
	}
	return rows;
}

static uint64_t value_of(const struct latency_row *row, enum latency_key key)
{
	const struct time_stats *delays = &row->totals.delays;
	const uint64_t values[] = {
		[LATENCY_BY_MEAN] = delays->total / MAX(delays->count, 1),
		[LATENCY_BY_LONGEST] = delays->longest,
		[LATENCY_BY_COUNT] = delays->count,
		[LATENCY_BY_RUNTIME] = row->totals.on_cpu,
		[LATENCY_BY_TID] = (uint64_t)row->tid,
	};
	return values[key];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct latency_options *options = context;
	int order = 0;
	for (unsigned i = 0; !order && i < options->key_count + LATENCY_KEY_COUNT; i++) {
		enum latency_key key =
			i < options->key_count ? options->keys[i] : i - options->key_count;
		order = COMPARE(value_of(right, key), value_of(left, key));
	}
	return order;
}

static double milliseconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / 1e6;
}

static void append_delays(struct buffer *out, const struct time_stats *delays, bool shows_unknowns)
{
	if (!delays->count && shows_unknowns) {
		buffer_printf(out, "avg:%8s ms | max:%8s ms | max start: %12s s | max end: %12s s",
			      "-", "-", "-", "-");
		return;
	}
	buffer_printf(out, "avg:%8.3f ms | max:%8.3f ms | max start: ",
		      milliseconds(delays->total / MAX(delays->count, 1)),
		      milliseconds(delays->longest));
	append_seconds(out, delays->longest_start, 12);
	buffer_append_string(out, " s | max end: ");
	append_seconds(out, delays->longest_start + delays->longest, 12);
	buffer_append_string(out, " s");
}

static void append_row(struct buffer *out, const struct latency_row *row, bool shows_unknowns)
{
	g_autofree char *name = text_printable(row->name);
	g_autofree char *task = row->thread_count > 1
					? g_strdup_printf("  %s:(%zu) ", name, row->thread_count)
					: g_strdup_printf("  %s:%d ", name, row->tid);
	buffer_append_string(out, task);
	append_padding(out, ' ', TASK_WIDTH, (size_t)text_columns(task));
	buffer_printf(out, "|%11.3f ms |%9" PRIu64 " | ", milliseconds(row->totals.on_cpu),
		      row->totals.delays.count);
	append_delays(out, &row->totals.delays, shows_unknowns);
	if (row->totals.unknown_delays && shows_unknowns)
		buffer_printf(out, " | unknown: %" PRIu64, row->totals.unknown_delays);
	buffer_append_string(out, "\n");
}

static void append_rule(struct buffer *out, size_t length)
{
	buffer_append_string(out, " ");
	append_repeated(out, '-', length);
	buffer_append_string(out, "\n");
}

void latency_table_append(struct buffer *out, const struct sched_events *events,
			  const struct sched_result *result, const struct latency_options *options)
{
	g_autoptr(GArray) rows = make_rows(events, result, options->by_thread);
	g_array_sort_with_data(rows, compare_rows, (void *)options);
	buffer_append_string(out, "\n");
	append_rule(out, 139);
	buffer_append_string(out,
			     "  Task                  |   Runtime ms  |  Count   | Avg delay ms    "
			     "| Max delay ms    | Max delay start           "
			     "| Max delay end          |\n");
	append_rule(out, 139);
	struct thread_totals sum = { 0 };
	for (unsigned i = 0; i < rows->len; i++) {
		const struct latency_row *row = &g_array_index(rows, struct latency_row, i);
		append_row(out, row, options->shows_unknowns);
		thread_totals_add(&sum, &row->totals);
	}
	append_rule(out, 113);
	buffer_printf(out, "  TOTAL:                |%11.3f ms |%9" PRIu64 " |\n",
		      milliseconds(sum.on_cpu), sum.delays.count);
	append_rule(out, 51);
	buffer_append_string(out, "\n");
}
