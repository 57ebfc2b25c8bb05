#include "output/inspect/thread_counts.h"

#include <inttypes.h>

#include "base/text.h"
#include "workers/preview.h"

struct reading {
	int32_t pid, tid;
	uint64_t event, value;
};

struct thread_count {
	int32_t pid, tid;
	uint64_t values[]; // By event.
};

struct thread_counts {
	struct sink sink;
	const struct event_list *events;
	GPtrArray *threads; // In the order of their ends.
	GHashTable *by_ids;
	bool *is_read; // By event.
};

static void pick_readings(struct sink *sink G_GNUC_UNUSED, unsigned worker G_GNUC_UNUSED,
			  const struct chunk *chunk, struct buffer *out)
{
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);) {
		if (item.record->type != PERF_RECORD_READ || !item.event)
			continue;
		struct cursor c = record_body(item.record);
		struct reading reading = { .event = item.event->index };
		reading.pid = (int32_t)cursor_u32(&c);
		reading.tid = (int32_t)cursor_u32(&c);
		uint64_t format = item.event->attr.read_format;
		if (format &
		    PERF_FORMAT_GROUP) { // The leader's value follows the count and the times.
			cursor_u64(&c);
			cursor_take(&c,
				    !!(format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
					    !!(format & PERF_FORMAT_TOTAL_TIME_RUNNING),
				    sizeof(uint64_t));
		}
		reading.value = cursor_u64(&c);
		if (!c.overrun)
			buffer_append(out, &reading, sizeof(reading));
	}
}

static struct error *add_readings(struct sink *sink, const struct buffer *picked)
{
	struct thread_counts *counts = CONTAINER_OF(sink, struct thread_counts, sink);
	const struct reading *readings = (const void *)picked->data;
	for (size_t i = 0; i < picked->size / sizeof(*readings); i++) {
		const struct reading *reading = &readings[i];
		struct thread_count *thread = g_hash_table_lookup(counts->by_ids, &reading->tid);
		if (!thread || thread->pid != reading->pid) {
			thread = g_malloc0(sizeof(*thread) +
					   counts->events->all.count * sizeof(uint64_t));
			thread->pid = reading->pid;
			thread->tid = reading->tid;
			g_ptr_array_add(counts->threads, thread);
			g_hash_table_replace(counts->by_ids, &thread->tid, thread);
		}
		thread->values[reading->event] += reading->value;
		counts->is_read[reading->event] = true;
	}
	return NULL;
}

static void add_cell(GPtrArray *cells, int64_t number)
{
	g_ptr_array_add(cells, g_strdup_printf("%" PRId64, number));
}

// Returns the number of columns, whose titles are the first cells.
static unsigned fill_by_thread(GPtrArray *cells, const struct thread_counts *counts)
{
	for (size_t event = 0; event < counts->events->all.count; event++)
		if (counts->is_read[event])
			g_ptr_array_add(cells,
					text_printable(counts->events->all.items[event].name));
	unsigned columns = cells->len;
	for (unsigned i = 0; i < counts->threads->len; i++) {
		const struct thread_count *thread = counts->threads->pdata[i];
		add_cell(cells, thread->pid);
		add_cell(cells, thread->tid);
		for (size_t event = 0; event < counts->events->all.count; event++)
			if (counts->is_read[event])
				add_cell(cells, (int64_t)thread->values[event]);
	}
	return columns;
}

static unsigned fill_by_line(GPtrArray *cells, const struct thread_counts *counts)
{
	g_ptr_array_add(cells, g_strdup("Name"));
	g_ptr_array_add(cells, g_strdup("Raw"));
	g_ptr_array_add(cells, g_strdup("Count"));
	unsigned columns = cells->len;
	for (unsigned i = 0; i < counts->threads->len; i++) {
		const struct thread_count *thread = counts->threads->pdata[i];
		for (size_t event = 0; event < counts->events->all.count; event++) {
			if (!counts->is_read[event])
				continue;
			add_cell(cells, thread->pid);
			add_cell(cells, thread->tid);
			g_ptr_array_add(cells,
					text_printable(counts->events->all.items[event].name));
			g_ptr_array_add(cells, g_strdup_printf("%zx", event));
			add_cell(cells, (int64_t)thread->values[event]);
		}
	}
	return columns;
}

static void append_grid(struct buffer *out, const GPtrArray *cells, unsigned columns)
{
	int *widths = g_new0(int, columns);
	for (unsigned i = 0; i < cells->len; i++)
		widths[i % columns] = MAX(widths[i % columns], (int)strlen(cells->pdata[i]));
	for (unsigned i = 0; i < cells->len; i++)
		buffer_printf(out, "%s%*s%s", i ? "  " : "# ", widths[i % columns],
			      (const char *)cells->pdata[i], (i + 1) % columns ? "" : "\n");
	g_free(widths);
}

struct error *thread_counts_append(const struct recording *recording, const char *asker,
				   enum thread_counts_layout layout, struct buffer *out)
{
	g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) by_ids = g_hash_table_new(g_int_hash, g_int_equal);
	g_autofree bool *is_read = g_new0(bool, recording->events.all.count);
	struct thread_counts counts = {
		{ CHUNKS_IN_TIME_ORDER, .consume = pick_readings, .write = add_readings },
		&recording->events,
		threads,
		by_ids,
		is_read,
	};
	struct error *err = preview_feed(recording, &counts.sink, asker);
	if (err)
		return err;
	g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(cells, g_strdup("PID"));
	g_ptr_array_add(cells, g_strdup("TID"));
	append_grid(out, cells,
		    (layout == COUNTS_BY_LINE ? fill_by_line : fill_by_thread)(cells, &counts));
	return NULL;
}
