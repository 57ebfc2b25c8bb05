// For a comment on a pull request. Names are always code, so that they make no link and call no
// one.
#include <math.h>

#include "base/text.h"
#include "output/costs/cost_words.h"

// A comment's size is limited.
#define MOST_CHANGED_SHOWN 20
#define LONGEST_NAME 200

// Uses up the printable `text`. Between backticks, readers differ on how a '|' is escaped.
static void append_code(struct buffer *out, struct buffer *text)
{
	char *name = buffer_as_string(text);
	bool is_cut = g_utf8_strlen(name, -1) > LONGEST_NAME,
	     is_plain = *name && !strpbrk(name, "`|");
	if (is_cut)
		*g_utf8_offset_to_pointer(name, LONGEST_NAME) = '\0';
	buffer_append_string(out, is_plain ? "`" : "<code>");
	for (const char *at = name; *at; at++)
		buffer_printf(out, is_plain || !g_ascii_ispunct(*at) ? "%c" : "&#%d;", *at);
	buffer_printf(out, "%s%s", is_cut ? "…" : "", is_plain ? "`" : "</code>");
	buffer_deinit(text);
}

static void append_raw_code(struct buffer *out, const char *raw)
{
	struct buffer text = { 0 };
	text_append_printable(&text, raw);
	append_code(out, &text);
}

static void append_name(struct buffer *out, const struct costs *costs, const struct cost *cost)
{
	struct buffer text = { 0 };
	append_cost_name(cost->row ? &text : out, costs, cost);
	if (cost->row)
		append_code(out, &text);
}

static void append_row(struct buffer *out, const struct costs *costs, const struct cost *cost,
		       double limit)
{
	const char *stress = cost_exceeds(costs, cost, limit) ? "**" : "";
	buffer_append_string(out, cost->row ? "| " : "| Total");
	if (cost->row)
		append_name(out, costs, cost);
	for (enum cost_column column = 0; column < COST_COLUMN_COUNT; column++) {
		buffer_printf(out, " | %s", stress);
		append_cost_cell(out, costs, cost, column);
		buffer_append_string(out, stress);
	}
	buffer_append_string(out, " |\n");
}

static void append_path(struct buffer *out, const struct costs *costs, const struct cost *cost)
{
	const struct growth_path *path = &cost->path;
	buffer_printf(out, "\n%.0f%% of the growth of ", 100 * MIN(path->growth / cost->change, 1));
	append_name(out, costs, cost);
	unsigned first = path->count - MIN(path->count, INNERMOST_CALLS_SHOWN);
	buffer_printf(out, " is in %s", first ? "… → " : "");
	for (unsigned i = first; i < path->count; i++) {
		append_raw_code(out, path->names[i]);
		buffer_append_string(out, i + 1 < path->count ? " → " : ".\n");
	}
}

static void append_event(struct buffer *out, const struct costs *costs,
			 const struct costs_options *options)
{
	g_autoptr(GPtrArray) shown = costs_worth_showing(costs, options, MOST_CHANGED_SHOWN);
	size_t unlisted = 0;
	for (size_t i = 0; i < costs->count; i++)
		unlisted += cost_has_changed(&costs->rows[i]) &&
			    !g_ptr_array_find(shown, &costs->rows[i], NULL);
	buffer_append_string(out, "### ");
	append_raw_code(out, costs_event(costs)->name);
	if (costs_exceed(costs, options->limit))
		buffer_printf(out, ": slower by more than %g%%", options->limit);
	else if (!isnan(options->limit) && costs->total.verdict != COST_UNKNOWN)
		buffer_printf(out, ": no slowdown of more than %g%% found", options->limit);
	buffer_append_string(out, "\n\n| |");
	for (enum cost_column column = 0; column < COST_COLUMN_COUNT; column++)
		buffer_printf(out, " %s |", cost_titles[column]);
	buffer_append_string(out, "\n|---|---:|---:|---:|---:|---|\n");
	for (unsigned i = 0; i < shown->len; i++)
		append_row(out, costs, shown->pdata[i], options->limit);
	if (unlisted)
		buffer_printf(out, "\nSmaller changes that are not listed: %zu.\n", unlisted);
	for (unsigned i = 0; i < shown->len; i++)
		if (cost_has_own_path(costs, shown->pdata[i]))
			append_path(out, costs, shown->pdata[i]);
	buffer_append_string(out, "\n");
	append_cost_notes(out, costs, options, "");
}

void costs_append_markdown(struct buffer *out, const GPtrArray *events,
			   const struct costs_options *options)
{
	for (unsigned event = 0; event < events->len; event++) {
		buffer_append_string(out, event ? "\n" : "");
		append_event(out, events->pdata[event], options);
	}
}
