#include "output/report/report_graph.h"

#include <stdlib.h>

#include "output/report/branch_text.h"
#include "output/report/report_cells.h"

#define MARGIN "            "
#define BAR "|          "
#define NO_BAR "           "

struct drawing {
	struct buffer *out;
	const struct report_options *options;
	const struct row_table *table;
	GHashTable *branches; // As from branch_counts_of_nodes(). May be NULL.
	struct buffer margin; // What each line starts with at the current depth.
};

static void draw_name(struct drawing *drawing, const struct call_node *node)
{
	call_node_append_name(drawing->out, node, drawing->options->graph.tree.key,
			      &drawing->options->query.settings);
	const struct branch_counts *counts =
		drawing->branches ? g_hash_table_lookup(drawing->branches, node) : NULL;
	if (counts)
		branch_text_append_note(drawing->out, counts);
}

static void draw_value(struct drawing *drawing, uint64_t samples, uint64_t period, uint64_t whole)
{
	enum graph_value value = drawing->options->graph.value;
	if (value == GRAPH_PERCENT)
		report_append_percent(drawing->out, drawing->options, percent_of(period, whole), 0);
	else
		report_append_count(drawing->out, drawing->options,
				    value == GRAPH_PERIOD ? period : samples, 0);
}

static uint64_t event_period(const struct drawing *drawing)
{
	return drawing->table->profile->events[drawing->table->query.event].period;
}

static void start_line(struct drawing *drawing, const char *text)
{
	buffer_append(drawing->out, drawing->margin.data, drawing->margin.size);
	buffer_append_string(drawing->out, text);
}

// Ends the line with the node's name, and lists the frames that all of its samples go on to.
// Returns the last of them.
static const struct call_node *draw_run(struct drawing *drawing, const struct call_node *node)
{
	for (;; node = node->children) {
		draw_name(drawing, node);
		buffer_append_string(drawing->out, "\n");
		if (node->is_cut)
			start_line(drawing, "[deeper frames left out]\n");
		if (!call_node_runs_on(node))
			return node;
		start_line(drawing, "");
	}
}

static void draw_fork(struct drawing *drawing, bool is_last, uint64_t samples, uint64_t period,
		      uint64_t whole)
{
	start_line(drawing, is_last ? " --" : "|--");
	draw_value(drawing, samples, period, whole);
	buffer_append_string(drawing->out, "--");
}

// In a fractal the shares are of `samples` and `period`, and "[...]" has what is not shown.
static void draw_branches(struct drawing *drawing, const struct call_node *node, uint64_t samples,
			  uint64_t period)
{
	const struct graph_options *graph = &drawing->options->graph;
	bool is_fractal = graph->shape == GRAPH_FRACTAL;
	uint64_t whole = is_fractal ? period : event_period(drawing);
	uint32_t count = MIN(node->child_count, graph->most_branches ?: UINT32_MAX);
	for (uint32_t i = 0; i < count; i++) {
		const struct call_node *child = &node->children[i];
		samples -= child->samples;
		period -= child->period;
		bool is_last = i + 1 == count && !(is_fractal && period);
		start_line(drawing, BAR "\n");
		draw_fork(drawing, is_last, child->samples, child->period, whole);
		buffer_append_string(&drawing->margin, is_last ? NO_BAR : BAR);
		const struct call_node *end = draw_run(drawing, child);
		draw_branches(drawing, end, end->samples - end->own_samples,
			      end->period - end->own_period);
		drawing->margin.size -= strlen(BAR);
	}
	if (is_fractal && count && period) {
		draw_fork(drawing, true, samples, period, whole);
		buffer_append_string(drawing->out, "[...]\n");
	}
}

static bool repeats_row(const struct call_node *node, const struct row *row)
{
	const struct profile_function *a = node->site.function, *b = row->site.function;
	return a->is_inlined == b->is_inlined && g_strcmp0(a->name, b->name) == 0 &&
	       (a->name || a->offset == b->offset);
}

// A trunk that all of the row's samples share is drawn without a percentage.
static void draw_tree(struct drawing *drawing, const struct row *row, const struct call_node *node)
{
	size_t start = drawing->out->size;
	buffer_append_string(&drawing->margin, MARGIN);
	if (drawing->options->graph.omits_own_name && call_node_runs_on(node) &&
	    repeats_row(node->children, row))
		node = node->children;
	if (call_node_runs_on(node)) {
		start_line(drawing, "|\n");
		start_line(drawing, "---");
		buffer_append_string(&drawing->margin, "   ");
		node = draw_run(drawing, node->children);
	}
	draw_branches(drawing, node, node->samples, node->period);
	if (drawing->out->size > start)
		buffer_append_string(drawing->out, "\n");
}

// A node of the tree in a list where parents come first.
struct step {
	const struct call_node *node;
	size_t parent;
};

static int heaviest_first(const void *left, const void *right, void *context)
{
	const struct step *steps = context;
	const size_t *a = left, *b = right;
	return COMPARE(steps[*b].node->own_period, steps[*a].node->own_period) ?: COMPARE(*a, *b);
}

static void draw_chain(struct drawing *drawing, const struct step *steps, size_t last)
{
	bool is_flat = drawing->options->graph.shape == GRAPH_FLAT;
	const char *between = is_flat ? "\n" MARGIN "    " : drawing->options->separator ?: ";";
	VECTOR(const struct call_node *) chain = { 0 };
	for (size_t at = last; at; at = steps[at].parent)
		*VECTOR_PUSH(&chain) = steps[at].node;

	buffer_append_string(drawing->out, is_flat ? NO_BAR : "");
	draw_value(drawing, steps[last].node->own_samples, steps[last].node->own_period,
		   event_period(drawing));
	for (size_t i = chain.count; i-- > 0;) {
		buffer_append_string(drawing->out, is_flat || i + 1 < chain.count ? between : " ");
		size_t start = drawing->out->size;
		draw_name(drawing, chain.items[i]);
		if (!is_flat)
			report_hide_separators(drawing->out, start, between);
	}
	buffer_append_string(drawing->out, is_flat ? "\n\n" : "\n");
	g_free(chain.items);
}

// Lists the whole stacks that reach the threshold by themselves.
static void draw_chains(struct drawing *drawing, const struct call_node *root)
{
	const struct graph_options *graph = &drawing->options->graph;
	uint64_t least = call_tree_least_period(drawing->table, &graph->tree, 0);
	VECTOR(struct step) steps = { 0 };
	VECTOR(size_t) ends = { 0 };
	*VECTOR_PUSH(&steps) = (struct step){ root, 0 };
	for (size_t at = 0; at < steps.count; at++) {
		const struct call_node *node = steps.items[at].node;
		if (at && node->own_samples && node->own_period >= least)
			*VECTOR_PUSH(&ends) = at;
		for (uint32_t i = 0; i < node->child_count; i++)
			*VECTOR_PUSH(&steps) = (struct step){ &node->children[i], at };
	}
	if (ends.count)
		qsort_r(ends.items, ends.count, sizeof(*ends.items), heaviest_first, steps.items);
	for (size_t i = 0; i < MIN(ends.count, graph->most_branches ?: SIZE_MAX); i++)
		draw_chain(drawing, steps.items, ends.items[i]);
	g_free(steps.items);
	g_free(ends.items);
}

void report_append_graph(struct buffer *out, const struct report_options *options,
			 const struct row_table *table, const struct row *row,
			 const struct call_node *root, const struct branch_forest *branches)
{
	g_autoptr(GHashTable) counts =
		branches ? branch_counts_of_nodes(branches, row, root) : NULL;
	struct drawing drawing = { out, options, table, .branches = counts };
	if (options->graph.shape == GRAPH_FLAT || options->graph.shape == GRAPH_FOLDED)
		draw_chains(&drawing, root);
	else
		draw_tree(&drawing, row, root);
	buffer_deinit(&drawing.margin);
}
