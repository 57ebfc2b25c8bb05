#include "tui/columns.h"

#include <inttypes.h>

#define GAP 2
#define SHARE_WIDTH 7
#define INDENT 3
#define NARROWEST_CUT 12

static unsigned event_count(const struct row_table *table)
{
	return MAX(table->query.event_count, 1);
}

static const char *title_of(const struct columns *columns, const struct column *column)
{
	return sort_key_title(column->key, columns->foldout->table->query.children);
}

// Of any but a share.
static void append_measure(struct buffer *out, const struct row_table *table,
			   const struct sort_key *key, const struct row *row, unsigned event)
{
	uint64_t value = sort_key_measure(key, &row->weights[event]);
	char text[PERIOD_TEXT_SIZE];
	bool is_exact = key->kind != KEY_PERIOD || table->query.settings.nanoseconds;
	buffer_append_string(out, period_format(value,
						&table->profile->events[table->query.event + event],
						is_exact, text));
}

static int widest_value(const struct foldout *foldout, const struct column *column)
{
	if (column->key->kind == KEY_SHARE)
		return SHARE_WIDTH;
	int widest = 0;
	struct buffer text = { 0 };
	for (size_t i = 0; i < foldout->outline->lines.count; i++) {
		const struct outline_line *line = &foldout->outline->lines.items[i];
		if (!foldout_has_chosen(foldout, line->row))
			continue;
		unsigned values =
			sort_key_is_measure(column->key) ? event_count(foldout->table) : 1;
		for (unsigned event = 0; event < values; event++) {
			text.size = 0;
			if (sort_key_is_measure(column->key))
				append_measure(&text, foldout->table, column->key, line->row,
					       event);
			else
				row_append_key(&text, foldout->table, line->row, column->index);
			widest = MAX(widest, text_columns(buffer_as_string(&text)));
		}
	}
	buffer_deinit(&text);
	return widest;
}

static void add_column(struct columns *columns, const struct sort_key *key, bool is_last)
{
	const struct key_list *keys = &columns->foldout->table->query.keys;
	struct column column = { .key = key };
	while (column.index < keys->count && keys->keys[column.index] != key)
		column.index++;
	if (!sort_key_is_measure(key) && column.index == keys->count)
		return;
	// The last text runs on to the edge of the screen, and a nested row has only one.
	if ((!is_last && !foldout_is_nested(columns->foldout)) || sort_key_is_measure(key))
		column.width = MAX(widest_value(columns->foldout, &column),
				   text_columns(title_of(columns, &column)));
	columns->items[columns->count++] = column;
}

// With children, rows overlap: their sum would be no whole.
static uint64_t zoomed_sum(const struct foldout *foldout, const struct sort_key *key,
			   unsigned event)
{
	if (foldout->table->query.children)
		return sort_key_measure(key, &foldout->table->sums[event]);
	uint64_t sum = 0;
	for (size_t i = 0; i < foldout->lines->len; i++)
		if (!foldout_line(foldout, i)->node)
			sum += sort_key_measure(key,
						&foldout_line(foldout, i)->row->weights[event]);
	return sum;
}

// `name` is that of a share of self time.
static uint64_t *make_totals(const struct foldout *foldout, const char *name, bool are_relative)
{
	const struct row_table *table = foldout->table;
	const struct sort_key *key = sort_key_named(name);
	uint64_t *totals = g_new(uint64_t, event_count(table));
	for (unsigned i = 0; i < event_count(table); i++)
		totals[i] = are_relative
				    ? zoomed_sum(foldout, key, i)
				    : sort_key_whole(
					      key, &table->profile->events[table->query.event + i]);
	return totals;
}

void columns_init(struct columns *columns, const struct foldout *foldout,
		  const struct key_list *keys, bool shares_are_relative)
{
	const struct row_table *table = foldout->table;
	*columns = (struct columns){
		foldout,
		.totals = make_totals(foldout, "overhead", shares_are_relative),
		.latencies = make_totals(foldout, "latency", shares_are_relative),
	};
	const struct sort_key *children = sort_key_named("overhead_children");
	if (table->query.children)
		add_column(columns, children, false);
	for (unsigned i = 0; i < keys->count; i++)
		if (keys->keys[i] != children)
			add_column(columns, keys->keys[i], i == keys->count - 1);
}

void columns_deinit(struct columns *columns)
{
	g_clear_pointer(&columns->totals, g_free);
	g_clear_pointer(&columns->latencies, g_free);
}

// Leaves most of the screen to the last column.
static void draw_text(const struct column *column, enum style style, const char *text,
		      int screen_width, struct pen *pen)
{
	if (column->width)
		pen_write_field(pen, style, text,
				MIN(column->width, MAX(screen_width / 4, NARROWEST_CUT)));
	else
		pen_write(pen, style, text);
}

static void draw_measure(const struct columns *columns, const struct column *column,
			 const struct row *row, struct pen *pen)
{
	for (unsigned i = 0; i < event_count(columns->foldout->table); i++) {
		uint64_t value = sort_key_measure(column->key, &row->weights[i]);
		double share =
			percent_of(value, (sort_key_is_latency(column->key) ? columns->latencies
									    : columns->totals)[i]);
		pen_skip(pen, i > 0);
		if (column->key->kind == KEY_SHARE) {
			pen_printf(pen, value ? style_of_share(share) : STYLE_FAINT, "%*.2f%%",
				   column->width - 1, share);
			continue;
		}
		struct buffer text = { 0 };
		append_measure(&text, columns->foldout->table, column->key, row, i);
		pen_printf(pen, STYLE_PLAIN, "%*s", column->width, buffer_as_string(&text));
		buffer_deinit(&text);
	}
}

// Draws the heading if `row` is NULL. The leading measures stay put when the rest scrolls.
static void draw_cells(const struct columns *columns, const struct row *row, int scroll,
		       struct pen *pen)
{
	const struct row_table *table = columns->foldout->table;
	int screen_width = pen->width;
	struct buffer text = { 0 };
	for (const struct column *at = columns->items; at < columns->items + columns->count; at++) {
		if (sort_key_is_measure(at->key) && row) {
			draw_measure(columns, at, row, pen);
		} else if (sort_key_is_measure(at->key)) {
			pen_printf(pen, STYLE_STRONG, "%*s",
				   (at->width + 1) * event_count(table) - 1, title_of(columns, at));
		} else {
			if (scroll)
				pen_scroll(pen, scroll);
			scroll = 0;
			text.size = 0;
			if (row)
				row_append_key(&text, table, row, at->index);
			draw_text(at, row ? STYLE_PLAIN : STYLE_STRONG,
				  row ? buffer_as_string(&text) : at->key->title, screen_width,
				  pen);
		}
		bool parts_levels = foldout_is_nested(columns->foldout) &&
				    !sort_key_is_measure(at->key) &&
				    at + 1 < columns->items + columns->count;
		if (parts_levels)
			pen_write(pen, STYLE_STRONG, " / ");
		else
			pen_skip(pen, GAP);
	}
	buffer_deinit(&text);
}

// The key that the table's level adds to those above it.
static unsigned own_key(const struct row_table *table)
{
	unsigned index = table->query.keys.count - 1;
	while (sort_key_is_measure(table->query.keys.keys[index]))
		index--;
	return index;
}

static void draw_nested_row(const struct columns *columns, size_t index, int scroll,
			    struct pen *pen)
{
	const struct foldout *foldout = columns->foldout;
	const struct row *row = foldout_line(foldout, index)->row;
	const struct row_table *table = foldout_table_of(foldout, row);
	pen_skip(pen, INDENT * (int)foldout_level(foldout, row));
	pen_printf(pen, STYLE_ACCENT, "%c ", foldout_sign(foldout, index));
	for (const struct column *at = columns->items; at < columns->items + columns->count; at++) {
		if (!sort_key_is_measure(at->key))
			continue;
		draw_measure(columns, at, row, pen);
		pen_skip(pen, GAP);
	}
	struct buffer text = { 0 };
	row_append_key(&text, table, row, own_key(table));
	pen_scroll(pen, scroll);
	pen_write(pen, STYLE_PLAIN, buffer_as_string(&text));
	buffer_deinit(&text);
}

void columns_draw_heading(const struct columns *columns, int scroll, struct pen *pen)
{
	pen_skip(pen, GAP);
	draw_cells(columns, NULL, scroll, pen);
}

static char *node_name(const struct foldout *foldout, const struct call_node *node)
{
	struct buffer name = { 0 };
	call_node_append_name(&name, node, foldout->options.key, &foldout->table->query.settings);
	return buffer_as_string(&name);
}

static void draw_node(const struct columns *columns, size_t index, int scroll, struct pen *pen)
{
	const struct foldout *foldout = columns->foldout;
	const struct foldout_line *line = foldout_line(foldout, index);
	pen_scroll(pen, scroll);
	pen_skip(pen, INDENT * (int)(foldout_level(foldout, line->row) + line->depth + 1));
	pen_printf(pen, STYLE_ACCENT, "%c", foldout_sign(foldout, index));
	if (line->parent) {
		double share = percent_of(line->node->period, foldout->options.is_fractal
								      ? line->parent->period
								      : columns->totals[0]);
		pen_printf(pen, style_of_share(share), "%*.2f%% ", SHARE_WIDTH - 1, share);
	} else {
		pen_skip(pen, SHARE_WIDTH + 1);
	}
	g_autofree char *name = node_name(foldout, line->node);
	pen_write(pen, line->node->site.function->is_inlined ? STYLE_FAINT : STYLE_PLAIN, name);
}

void columns_draw_line(const struct columns *columns, size_t index, int scroll, struct pen *pen)
{
	const struct foldout_line *line = foldout_line(columns->foldout, index);
	if (line->node) {
		draw_node(columns, index, scroll, pen);
		return;
	}
	if (foldout_is_nested(columns->foldout)) {
		draw_nested_row(columns, index, scroll, pen);
		return;
	}
	pen_printf(pen, STYLE_ACCENT, "%c ", foldout_sign(columns->foldout, index));
	draw_cells(columns, line->row, scroll, pen);
}

char *columns_describe_line(const struct columns *columns, size_t index)
{
	const struct foldout_line *line = foldout_line(columns->foldout, index);
	const struct row_table *table = foldout_table_of(columns->foldout, line->row);
	struct buffer text = { 0 };
	if (line->node) {
		g_autofree char *name = node_name(columns->foldout, line->node);
		buffer_printf(&text, "%s\n\nFile: %s\nSamples: %" PRIu64 "\nPeriod: %" PRIu64, name,
			      line->node->site.function->module->path, line->node->samples,
			      line->node->period);
		return buffer_as_string(&text);
	}
	for (const struct column *at = columns->items; at < columns->items + columns->count; at++) {
		if (sort_key_is_measure(at->key) || at->index >= table->query.keys.count)
			continue;
		buffer_printf(&text, "%s: ", at->key->title);
		row_append_key(&text, table, line->row, at->index);
		buffer_append_string(&text, "\n");
	}
	const struct row_weight *weight = line->row->weights;
	buffer_printf(&text, "\nSelf: %" PRIu64 " samples, period %" PRIu64 "\n",
		      weight->self_samples, weight->self_period);
	if (table->query.children)
		buffer_printf(&text, "With children: %" PRIu64 " samples, period %" PRIu64,
			      weight->total_samples, weight->total_period);
	return buffer_as_string(&text);
}
