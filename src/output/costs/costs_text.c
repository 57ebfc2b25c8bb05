#include "base/text.h"
#include "output/costs/cost_words.h"
#include "output/text/number_text.h"

// The title if `cost` is NULL. The columns of the keys follow the others.
static const char *spell_cell(struct buffer *cell, const struct costs *costs,
			      const struct cost *cost, unsigned column)
{
	unsigned key = column - COST_COLUMN_COUNT;
	cell->size = 0;
	if (!cost)
		return column < COST_COLUMN_COUNT ? cost_titles[column]
						  : costs->diff->query.keys.keys[key]->title;
	if (column < COST_COLUMN_COUNT)
		append_cost_cell(cell, costs, cost, column);
	else if (cost->row)
		diff_append_key(cell, costs->diff, cost->row, key);
	else if (!key)
		buffer_append_string(cell, "Total");
	return buffer_as_string(cell);
}

static void append_table(struct buffer *out, const struct costs *costs, const GPtrArray *shown,
			 bool has_titles)
{
	unsigned columns = COST_COLUMN_COUNT + costs->diff->query.keys.count;
	int *widths = g_new0(int, columns);
	struct buffer cell = { 0 };
	for (unsigned line = 0; line <= shown->len; line++)
		for (unsigned i = 0; i < columns; i++)
			widths[i] = MAX(
				widths[i],
				text_columns(spell_cell(&cell, costs,
							line ? shown->pdata[line - 1] : NULL, i)));
	for (unsigned line = !has_titles; line <= shown->len; line++) {
		for (unsigned i = 0; i < columns; i++) {
			const char *text =
				spell_cell(&cell, costs, line ? shown->pdata[line - 1] : NULL, i);
			int padding = widths[i] - text_columns(text),
			    before = i < COLUMN_VERDICT ? padding : 0;
			buffer_printf(out, "%s%*s%s%*s", line || i ? "  " : "# ", before, "", text,
				      padding - before, "");
		}
		while (out->data[out->size - 1] == ' ')
			out->size--;
		buffer_append_string(out, "\n");
	}
	buffer_deinit(&cell);
	g_free(widths);
}

static void append_path(struct buffer *out, const struct costs *costs, const struct cost *cost)
{
	const struct growth_path *path = &cost->path;
	buffer_printf(out, "\n%.0f%% of the growth of ", 100 * MIN(path->growth / cost->change, 1));
	append_cost_name(out, costs, cost);
	buffer_append_string(out, " is in this call path:\n");
	unsigned first = path->count - MIN(path->count, INNERMOST_CALLS_SHOWN);
	buffer_append_string(out, first ? "  ...\n" : "");
	for (unsigned i = first; i < path->count; i++) {
		append_repeated(out, ' ', 2 + i - first);
		text_append_printable(out, path->names[i]);
		buffer_append_string(out, "\n");
	}
}

void costs_append_text(struct buffer *out, const GPtrArray *events,
		       const struct costs_options *options)
{
	for (unsigned event = 0; event < events->len; event++) {
		const struct costs *costs = events->pdata[event];
		buffer_append_string(out, event ? "\n" : "");
		if (!options->is_quiet) {
			buffer_append_string(out, "# Event '");
			text_append_printable(out, costs_event(costs)->name);
			buffer_append_string(out, "'\n#\n");
			append_cost_notes(out, costs, options, "# ");
			buffer_append_string(out, "#\n");
		}
		g_autoptr(GPtrArray) shown = costs_worth_showing(costs, options, UINT_MAX);
		append_table(out, costs, shown, !options->is_quiet);
		for (unsigned i = 0; i < shown->len; i++)
			if (cost_has_own_path(costs, shown->pdata[i]))
				append_path(out, costs, shown->pdata[i]);
	}
}
