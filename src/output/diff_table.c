#include "output/diff_table.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "output/text/number_text.h"
#include "output/text/pieces.h"

#define ROWS_PER_PIECE 1024
#define NOISE_MARK "~"

struct column;
typedef void cell_writer(struct buffer *out, const struct diff *diff, const struct diff_row *row,
			 const struct column *column);

struct column {
	const char *title;
	int width;
	cell_writer *write;
	unsigned index; // Of the side, or of the key.
};

struct table {
	const struct diff *diff;
	const struct diff_table_options *options;
	GArray *columns; // Of struct column.
};

#define CELL(name)                                                                                 \
	static void name(struct buffer *out, G_GNUC_UNUSED const struct diff *diff,                \
			 const struct diff_row *row, const struct column *column)

CELL(write_baseline)
{
	if (row->weights[column->index].samples)
		buffer_printf(out, "%.2f%%", diff_share(diff, row, column->index));
}

CELL(write_bare_baseline)
{
	if (row->weights[column->index].samples)
		buffer_printf(out, "%.2f", diff_share(diff, row, column->index));
}

CELL(write_delta)
{
	buffer_printf(out, "%+.2f%%", diff_delta(diff, row, column->index));
}

CELL(write_ratio)
{
	double ratio = diff_ratio(row, column->index);
	if (isnan(ratio))
		buffer_append_string(out, "N/A");
	else
		buffer_printf(out, "%.6f", ratio);
}

CELL(write_weighted)
{
	buffer_printf(out, "%.0f", diff_weighted(diff, row, column->index));
}

CELL(write_period)
{
	buffer_printf(out, "%" PRIu64, row->weights[column->index].period);
}

static uint64_t whole_period(const struct diff *diff, unsigned side)
{
	return diff->sides[side].profile->events[diff->sides[side].event].period;
}

CELL(write_formula)
{
	uint64_t new = row->weights[column->index].period, old = row->weights[0].period;
	if (diff->query.measure == DIFF_RATIO)
		buffer_printf(out, "%" PRIu64 " / %" PRIu64, new, old);
	else if (diff->query.measure == DIFF_WEIGHTED)
		buffer_printf(out, "(%" PRIu64 " * %" PRIu32 ") - (%" PRIu64 " * %" PRIu32 ")", new,
			      diff->query.factors[1], old, diff->query.factors[0]);
	else
		buffer_printf(out,
			      "(%" PRIu64 " * 100 / %" PRIu64 ") - (%" PRIu64 " * 100 / %" PRIu64
			      ")",
			      new, whole_period(diff, column->index), old, whole_period(diff, 0));
}

CELL(write_noise)
{
	if (diff_is_noise(diff, row, column->index, diff->query.measure))
		buffer_append_string(out, NOISE_MARK);
}

CELL(write_key)
{
	diff_append_key(out, diff, row, column->index);
}

static const struct column measures[] = {
	[DIFF_DELTA] = { "Delta", 7, write_delta, 0 },
	[DIFF_DELTA_ABS] = { "Delta Abs", 9, write_delta, 0 },
	[DIFF_RATIO] = { "Ratio", 14, write_ratio, 0 },
	[DIFF_WEIGHTED] = { "Weighted diff", 14, write_weighted, 0 },
};

static bool compares(const struct column *column)
{
	return column->write == write_delta || column->write == write_ratio ||
	       column->write == write_weighted;
}

static void append_title(struct buffer *out, const struct diff *diff, const struct column *column)
{
	buffer_append_string(out, column->title);
	if (diff->side_count > 2 && column->write != write_key)
		buffer_printf(out, "/%u", column->index);
}

static void add_column(struct table *table, struct column column, unsigned index)
{
	column.index = index;
	struct buffer text = { 0 };
	append_title(&text, table->diff, &column);
	column.width = MAX(column.width, (int)text.size);
	for (size_t i = 0; column.write == write_key && i < table->diff->count; i++) {
		text.size = 0;
		write_key(&text, table->diff, &table->diff->rows[i], &column);
		column.width = MAX(column.width, text_columns(buffer_as_string(&text)));
	}
	buffer_deinit(&text);
	g_array_append_val(table->columns, column);
}

static void choose_columns(struct table *table)
{
	const struct diff *diff = table->diff;
	bool is_bare = table->options->is_plain && table->options->separator;
	add_column(
		table,
		(struct column){ "Baseline", 8, is_bare ? write_bare_baseline : write_baseline, 0 },
		0);
	for (unsigned side = 0; side < diff->side_count; side++) {
		if (side)
			add_column(table, measures[diff->query.measure], side);
		if (side && table->options->shows_formulas)
			add_column(table, (struct column){ "Formula", 70, write_formula, 0 }, side);
		if (table->options->shows_periods)
			add_column(table,
				   (struct column){ side ? "Period" : "Base period", 14,
						    write_period, 0 },
				   side);
	}
	for (unsigned i = 0; i < diff->query.keys.count; i++)
		add_column(table,
			   (struct column){ diff->query.keys.keys[i]->title, 0, write_key, 0 }, i);
	// Between separators the mark would spoil the number, so it has a field of its own.
	for (unsigned side = 1; table->options->separator && !is_bare && side < diff->side_count;
	     side++)
		add_column(table, (struct column){ "Noise", 0, write_noise, 0 }, side);
}

// As in perf, a separator within a field becomes a dot.
static void append_field(struct buffer *out, const char *text, const char *separator)
{
	for (const char *found; (found = strstr(text, separator)); text = found + strlen(separator))
		buffer_printf(out, "%.*s.", (int)(found - text), text);
	buffer_append_string(out, text);
}

static void append_padded(struct buffer *out, const char *text, const struct column *column,
			  bool is_last)
{
	int padding = MAX(column->width - text_columns(text), 0);
	if (column->write == write_key)
		buffer_printf(out, "%s%*s", text, is_last ? 0 : padding, "");
	else
		buffer_printf(out, "%*s%s", padding, "", text);
}

// The titles if `row` is NULL.
static void append_line(struct buffer *out, const struct table *table, const struct diff_row *row,
			struct buffer *cell)
{
	const char *separator = table->options->separator;
	const char *gap = !row ? "# " : separator ? "" : "  ";
	for (unsigned i = 0; i < table->columns->len; i++) {
		const struct column *column = &g_array_index(table->columns, struct column, i);
		cell->size = 0;
		if (row)
			column->write(cell, table->diff, row, column);
		else
			append_title(cell, table->diff, column);
		buffer_append_string(out, gap);
		if (separator)
			append_field(out, buffer_as_string(cell), separator);
		else
			append_padded(out, buffer_as_string(cell), column,
				      i + 1 == table->columns->len);
		bool is_noise =
			row && !table->options->is_plain && compares(column) &&
			diff_is_noise(table->diff, row, column->index, table->diff->query.measure);
		gap = separator ?: is_noise ? NOISE_MARK " " : "  ";
	}
	buffer_append_string(out, "\n");
}

static void append_sides(struct buffer *out, const struct diff *diff)
{
	buffer_append_string(out, "# Data files:\n");
	for (unsigned i = 0; i < diff->side_count; i++) {
		const struct diff_side *side = &diff->sides[i];
		buffer_printf(out, "#  [%u] ", i);
		text_append_printable(out, side->path);
		buffer_printf(out, "%s, %" PRIu64 " samples\n", i ? "" : " (Baseline)",
			      side->profile->events[side->event].samples);
	}
}

static void append_heading(struct buffer *out, const struct table *table, struct buffer *cell)
{
	const struct diff *diff = table->diff;
	buffer_append_string(out, "# Event '");
	text_append_printable(out, diff->sides->profile->events[diff->sides->event].name);
	buffer_printf(out, "'%s\n#\n", diff->query.children ? ", with children" : "");
	append_sides(out, diff);
	if (!table->options->is_plain)
		buffer_append_string(out, "#\n# " NOISE_MARK
					  " marks what sampling noise could explain.\n");
	buffer_append_string(out, "#\n");
	append_line(out, table, NULL, cell);
	if (table->options->separator)
		return;
	for (unsigned i = 0; i < table->columns->len; i++) {
		buffer_append_string(out, i ? "  " : "# ");
		append_repeated(out, '.', g_array_index(table->columns, struct column, i).width);
	}
	buffer_append_string(out, "\n#\n");
}

static void make_piece(void *context, size_t piece, struct buffer *out)
{
	const struct table *table = context;
	struct buffer cell = { 0 };
	if (!piece && !table->options->is_quiet)
		append_heading(out, table, &cell);
	FOR_EACH_IN_TASK (i, piece, ROWS_PER_PIECE, table->diff->count)
		append_line(out, table, &table->diff->rows[i], &cell);
	buffer_deinit(&cell);
}

struct error *diff_table_write(struct pool *pool, const struct diff *diff,
			       const struct diff_table_options *options, int fd)
{
	g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(struct column));
	struct table table = { diff, options, columns };
	choose_columns(&table);
	return pieces_write(pool, diff->count / ROWS_PER_PIECE + 1, make_piece, &table, fd);
}
