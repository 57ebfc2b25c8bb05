#include "output/report/report_cells.h"

#include <inttypes.h>

#include "base/text.h"
#include "output/report/branch_text.h"
#include "output/text/number_text.h"
#include "profile/heat.h"
#include "profile/rows/field_keys.h"

#define SHARE_WIDTH 8
#define COUNT_WIDTH 12
#define TIME_WIDTH 10
#define LEVEL_INDENT 3
#define LINES_PER_TASK 512

void report_append_percent(struct buffer *out, const struct report_options *options, double percent,
			   int width)
{
	const char *colour = options->has_colour ? heat_colour(percent) : NULL;
	if (colour)
		buffer_append_string(out, colour);
	// Most rows of a long report have next to nothing, and printf is slow at fractions.
	if (percent < 0.00499 && width >= 5) {
		append_repeated(out, ' ', (size_t)width - 5);
		buffer_append_string(out, "0.00%");
	} else {
		buffer_printf(out, "%*.2f%%", MAX(width - 1, 0), percent);
	}
	if (colour)
		buffer_append_string(out, COLOUR_OFF);
}

void report_append_count(struct buffer *out, const struct report_options *options, uint64_t count,
			 int width)
{
	locale_t previous = uselocale(options->digit_grouping);
	buffer_printf(out, "%'*" PRIu64, width, count);
	uselocale(previous);
}

bool report_shows_event(const struct report_options *options, const struct profile_event *event)
{
	return event->samples || options->shows_empty_events;
}

// The columns of a terminal that the text from `start` on fills, once it is cut to at most `most`.
static size_t fit_text(struct buffer *out, size_t start, size_t most)
{
	size_t width = 0;
	for (size_t at = start; at < out->size;) {
		size_t more = 1, bytes = 1;
		if (out->data[at] >= 0x80) {
			gunichar character = g_utf8_get_char((const char *)out->data + at);
			more = (size_t)character_columns(character);
			bytes = (size_t)g_utf8_skip[out->data[at]];
		}
		if (width + more > most) {
			out->size = at;
			break;
		}
		width += more;
		at += bytes;
	}
	return width;
}

void report_hide_separators(struct buffer *out, size_t start, const char *separator)
{
	size_t length = strlen(separator);
	for (uint8_t *at = out->data + start;
	     out->size > start &&
	     (at = memmem(at, (size_t)(out->data + out->size - at), separator, length));
	     at += length)
		memset(at, '.', length);
}

// False if the line has no cell in this column.
static bool append_key(struct buffer *out, const struct report_table *table,
		       const struct outline_line *line, const struct sort_key *key)
{
	const struct row_table *rows = table->outline->tables[line->level];
	const struct key_list *keys = &rows->query.keys;
	for (unsigned i = table->options->outline.is_nested ? keys->count - 1 : 0; i < keys->count;
	     i++) {
		if (keys->keys[i] != key)
			continue;
		size_t start = out->size;
		row_append_key(out, rows, line->row, i);
		if (table->options->separator)
			report_hide_separators(out, start, table->options->separator);
		return true;
	}
	return false;
}

static const char *title_of(const struct report_table *table, const struct sort_key *key)
{
	return sort_key_title(key, table->options->query.children);
}

static unsigned shown_events(const struct report_table *table)
{
	unsigned count = 0;
	for (uint32_t i = 0; i < table->event_count; i++)
		count += report_shows_event(table->options,
					    &table->profile->events[table->event + i]);
	return MAX(count, 1);
}

struct fitting {
	const struct report_table *table;
	size_t (*widths)[MOST_SORT_KEYS]; // By task.
};

static void measure_lines(void *context, size_t task, G_GNUC_UNUSED unsigned worker)
{
	const struct fitting *fitting = context;
	const struct report_table *table = fitting->table;
	const struct key_list *columns = &table->options->columns;
	struct buffer cell = { 0 };
	for (unsigned column = 0; column < columns->count; column++) {
		size_t widest = 0;
		FOR_EACH_IN_TASK (i, task, LINES_PER_TASK, table->outline->lines.count) {
			if (sort_key_is_measure(columns->keys[column]))
				break;
			cell.size = 0;
			append_key(&cell, table, &table->outline->lines.items[i],
				   columns->keys[column]);
			size_t width = cell.size > widest ? fit_text(&cell, 0, SIZE_MAX) : 0;
			widest = MAX(widest, width);
		}
		fitting->widths[task][column] = widest;
	}
	buffer_deinit(&cell);
}

// A program that splits the columns has no use for units.
static bool shows_exact_periods(const struct report_options *options)
{
	return options->separator || options->query.settings.nanoseconds;
}

// Wide enough for the largest value, so that a group's numbers never touch.
static size_t measure_width(const struct report_table *table, const struct sort_key *key)
{
	if (key->kind == KEY_SHARE)
		return SHARE_WIDTH;
	uint64_t largest = 0;
	bool are_times = key->kind == KEY_PERIOD && !shows_exact_periods(table->options);
	for (uint32_t i = 0; i < table->event_count; i++) {
		const struct row_weight *sum = &table->outline->tables[0]->sums[i];
		largest =
			MAX(largest, key->kind == KEY_PERIOD ? MIN(sum->largest, sum->total_period)
							     : sort_key_measure(key, sum));
		are_times &= table->profile->events[table->event + i].counts_time;
	}
	if (are_times)
		return TIME_WIDTH;
	struct buffer text = { 0 };
	report_append_count(&text, table->options, largest, 0);
	size_t width = text.size + (table->event_count > 1);
	buffer_deinit(&text);
	return MAX(width, COUNT_WIDTH);
}

void report_table_fit_columns(struct report_table *table, struct pool *pool)
{
	size_t tasks = pool_task_count(table->outline->lines.count, LINES_PER_TASK);
	struct fitting fitting = { table, g_malloc_n(tasks, sizeof(*fitting.widths)) };
	pool_for(pool, tasks, measure_lines, &fitting);
	for (unsigned column = 0; column < table->options->columns.count; column++) {
		const struct sort_key *key = table->options->columns.keys[column];
		size_t given = table->options->widths[column], width = strlen(title_of(table, key));
		for (size_t task = 0; task < tasks; task++)
			width = MAX(width, fitting.widths[task][column]);
		if (sort_key_is_measure(key)) {
			size_t all = (given ?: measure_width(table, key)) * shown_events(table);
			width = MAX(width, all);
		} else if (given) {
			width = given;
		}
		table->widths[column] = width;
	}
	g_free(fitting.widths);
}

static void append_padded(struct buffer *out, const char *text, size_t width, bool to_the_right)
{
	buffer_printf(out, to_the_right ? "%*.*s" : "%-*.*s", (int)width, (int)width, text);
}

static void append_flat_titles(struct buffer *out, const struct report_table *table)
{
	const struct report_options *options = table->options;
	for (unsigned i = 0; i < options->columns.count; i++) {
		const struct sort_key *key = options->columns.keys[i];
		buffer_append_string(out, !i ? "# " : options->separator ?: "  ");
		append_padded(out, title_of(table, key), table->widths[i],
			      sort_key_is_measure(key) || field_key_is_one(key));
	}
	if (table->branches)
		branch_text_append_titles(out, options->separator);
	buffer_append_string(out, "\n");
	if (options->separator)
		return;
	for (unsigned i = 0; i < options->columns.count; i++) {
		buffer_append_string(out, i ? "  " : "# ");
		append_repeated(out, '.', table->widths[i]);
	}
	if (table->branches)
		branch_text_append_underlines(out);
	buffer_append_string(out, "\n#\n");
}

// The measures come first, and the other keys share one column.
static void append_nested_titles(struct buffer *out, const struct report_table *table)
{
	const struct report_options *options = table->options;
	size_t indent = options->separator ? 0 : (table->outline->level_count - 1) * LEVEL_INDENT;
	size_t start = out->size + strlen("# "), keys_start = 0;
	buffer_printf(out, "# %*s", (int)indent, "");
	for (unsigned i = 0; i < options->columns.count; i++) {
		const struct sort_key *key = options->columns.keys[i];
		const char *title = title_of(table, key);
		if (i)
			buffer_append_string(out, keys_start ? " / " : options->separator ?: "  ");
		if (sort_key_is_measure(key)) {
			append_padded(out, title, table->widths[i], true);
		} else {
			keys_start = keys_start ?: out->size;
			buffer_append_string(out, title + strspn(title, " "));
		}
	}
	size_t end = out->size;
	buffer_append_string(out, "\n");
	if (options->separator)
		return;
	buffer_append_string(out, "# ");
	append_repeated(out, '.', end - start);
	if (keys_start >= start + 2)
		memset(out->data + out->size - (end - keys_start) - 2, ' ', 2);
	buffer_append_string(out, "\n#\n");
}

void report_append_titles(struct buffer *out, const struct report_table *table)
{
	(table->options->outline.is_nested ? append_nested_titles : append_flat_titles)(out, table);
}

static void append_measure(struct buffer *out, const struct report_table *table,
			   const struct row *row, unsigned column)
{
	const struct report_options *options = table->options;
	const struct sort_key *key = options->columns.keys[column];
	int width = options->separator ? 0 : (int)(table->widths[column] / shown_events(table));
	size_t start = out->size;
	for (uint32_t i = 0; i < table->event_count; i++) {
		const struct profile_event *event = &table->profile->events[table->event + i];
		uint64_t value = sort_key_measure(key, &row->weights[i]);
		if (!report_shows_event(options, event))
			continue;
		if (options->separator)
			buffer_append_string(out, " ");
		if (key->kind == KEY_SHARE)
			report_append_percent(out, options,
					      percent_of(value, sort_key_whole(key, event)), width);
		else if (key->kind == KEY_PERIOD)
			buffer_printf(out, "%*s", width,
				      period_format(value, event, shows_exact_periods(options),
						    (char[PERIOD_TEXT_SIZE]){ 0 }));
		else
			report_append_count(out, options, value, width);
	}
	if (options->separator && out->size - start < table->widths[column])
		append_repeated(out, ' ', table->widths[column] - (out->size - start));
}

void report_append_line(struct buffer *out, const struct report_table *table,
			const struct outline_line *line)
{
	const struct report_options *options = table->options;
	bool is_nested = options->outline.is_nested;
	append_repeated(out, ' ', line->level * LEVEL_INDENT);
	for (unsigned i = 0; i < options->columns.count; i++) {
		const struct sort_key *key = options->columns.keys[i];
		size_t before = out->size;
		buffer_append_string(out, !options->separator ? "  " : i ? options->separator : "");
		if (sort_key_is_measure(key)) {
			append_measure(out, table, line->row, i);
			continue;
		}
		if (is_nested && !options->separator)
			append_repeated(out, ' ', (table->outline->level_count - 1) * LEVEL_INDENT);
		size_t start = out->size;
		if (!append_key(out, table, line, key)) {
			out->size = before;
			continue;
		}
		if (field_key_is_one(key) && !is_nested && !options->separator) {
			size_t padding = table->widths[i] - fit_text(out, start, table->widths[i]);
			append_repeated(out, ' ', padding);
			memmove(out->data + start + padding, out->data + start,
				out->size - padding - start);
			memset(out->data + start, ' ', padding);
			continue;
		}
		bool is_padded = !is_nested && (i + 1 < options->columns.count || table->branches);
		size_t width = is_padded || options->widths[i]
				       ? fit_text(out, start, table->widths[i])
				       : 0;
		append_repeated(out, ' ', is_padded ? table->widths[i] - width : 0);
	}
	if (table->branches)
		branch_text_append_cells(
			out, options->separator,
			&table->branches[line->row - table->outline->tables[0]->rows]);
	buffer_append_string(out, "\n");
}
