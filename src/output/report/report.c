#include "output/report/report.h"

#include <inttypes.h>

#include "base/text.h"
#include "output/report/report_cells.h"
#include "output/report/report_graph.h"
#include "output/text/pieces.h"
#include "profile/rows/field_keys.h"
#include "profile/waits/waiting_code.h"
#include "workers/selector.h"

// A row with a large tree is a piece of its own.
#define MOST_LINES_PER_PIECE 512
#define MOST_PERCENT_PER_PIECE 0.25
// Of a branch of a tree: enough for 10,000 frames in a row, or for 140 forks within each other.
#define MOST_INDENTATION 10000

struct writing {
	struct report_table table;
	struct call_forest *forest;	// NULL without graphs.
	struct branch_forest *branches; // NULL unless they have the counts of branches.
	bool *has_graph;		// By row of the last level.
	VECTOR(size_t) starts;		// The first line of each piece, and the end of the last.
};

static const struct row_table *leaves_of(const struct outline *outline)
{
	return outline->tables[outline->level_count - 1];
}

static void append_event_names(struct buffer *out, const struct report_table *table)
{
	const struct profile_event *first = &table->profile->events[table->event];
	bool is_group = table->event_count > 1;
	bool has_braces = is_group && table->options->grouping == GROUP_AS_RECORDED;
	buffer_append_string(out, is_group ? "events '" : "event '");
	if (has_braces) {
		bool is_named = first->group_name && strcmp(first->group_name, "{anon_group}") != 0;
		text_append_printable(out, is_named ? first->group_name : "anon group");
		buffer_append_string(out, " { ");
	}
	const char *comma = "";
	for (const struct profile_event *event = first; event < first + table->event_count;
	     event++) {
		if (!report_shows_event(table->options, event))
			continue;
		buffer_append_string(out, comma);
		text_append_printable(out, event->name);
		comma = ", ";
	}
	buffer_append_string(out, has_braces ? " }'" : "'");
}

// Rows of off-CPU time have no state, so without stacks nothing else would tell.
static void append_unmeasured(struct buffer *out, const struct report_table *table)
{
	const struct profile *profile = table->profile;
	if (strcmp(profile->events[table->event].name, OFF_CPU_EVENT_NAME) != 0)
		return;
	uint64_t period = 0;
	for (size_t i = 0; i < profile->entry_count; i++)
		if (entry_is_unmeasured(profile, profile->entries[i]))
			period += profile->entries[i]->period;
	if (!period)
		return;
	buffer_append_string(out, "\n# Of that, guessed for sleeps of unmeasured length: ");
	report_append_count(out, table->options, period, 0);
}

static void append_heading(struct buffer *out, const struct report_table *table)
{
	const struct report_options *options = table->options;
	uint64_t samples = 0, period = 0;
	for (uint32_t i = 0; i < table->event_count; i++) {
		samples += table->profile->events[table->event + i].samples;
		period += table->profile->events[table->event + i].period;
	}
	const char *unit = " KMG";
	for (; samples > 1000 && unit[1]; unit++)
		samples /= 1000;
	buffer_printf(out, "# Samples: %" PRIu64 "%c of ", samples, *unit);
	append_event_names(out, table);
	if (options->time_slices) {
		buffer_append_string(out, " (time slices: ");
		text_append_printable(out, options->time_slices);
		buffer_append_string(out, ")");
	}
	buffer_append_string(out, table->profile->needs & NEEDS_ACCESS_COSTS
					  ? "\n# Total weight : "
					  : "\n# Event count (approx.): ");
	report_append_count(out, options, period, 0);
	append_unmeasured(out, table);
	buffer_append_string(out, "\n#\n");
	if (options->shows_both_orders) {
		bool shows_callers = options->graph.tree.order == ORDER_CALLEE;
		buffer_append_string(out, shows_callers ? "# Callers of " : "# Callees of ");
		text_append_printable(out, options->outline.symbol);
		buffer_append_string(out, "\n#\n");
	}
	report_append_titles(out, table);
}

static void make_piece(void *context, size_t piece, struct buffer *out)
{
	const struct writing *writing = context;
	const struct report_table *table = &writing->table;
	const struct row_table *leaves = leaves_of(table->outline);
	struct arena arena = { 0 };
	if (!piece && !table->options->is_quiet)
		append_heading(out, table);
	for (size_t i = writing->starts.items[piece]; i < writing->starts.items[piece + 1]; i++) {
		const struct outline_line *line = &table->outline->lines.items[i];
		report_append_line(out, table, line);
		if (line->level + 1 < table->outline->level_count)
			continue;
		size_t row = (size_t)(line->row - leaves->rows);
		if (writing->has_graph[row])
			report_append_graph(out, table->options, leaves, line->row,
					    call_forest_tree(writing->forest, row, &arena),
					    writing->branches);
	}
	if (piece + 2 == writing->starts.count)
		buffer_append_string(out, "\n\n");
	arena_deinit(&arena);
}

// Chooses the rows that get a graph, and cuts the lines into pieces of similar cost.
static void plan_pieces(struct writing *writing, bool has_graphs)
{
	const struct outline *outline = writing->table.outline;
	const struct row_table *leaves = leaves_of(outline);
	uint64_t least = call_tree_least_period(leaves, &writing->table.options->graph.tree, 0);
	uint64_t whole = leaves->sums->self_period, period = 0;
	writing->has_graph = g_new0(bool, leaves->count);
	*VECTOR_PUSH(&writing->starts) = 0;
	for (size_t i = 0, start = 0; i < outline->lines.count; i++) {
		if (i - start == MOST_LINES_PER_PIECE ||
		    percent_of(period, whole) > MOST_PERCENT_PER_PIECE) {
			*VECTOR_PUSH(&writing->starts) = start = i;
			period = 0;
		}
		const struct outline_line *line = &outline->lines.items[i];
		if (has_graphs && line->level + 1 == outline->level_count &&
		    line->row->weights->total_period >= least) {
			writing->has_graph[line->row - leaves->rows] = true;
			period += line->row->weights->total_period;
		}
	}
	*VECTOR_PUSH(&writing->starts) = outline->lines.count;
}

static struct error *write_table(struct run *run, const struct report_table *table, int fd)
{
	const struct graph_options *graph = &table->options->graph;
	bool has_graphs =
		graph->shape != GRAPH_NONE && table->profile->events[table->event].has_stacks;
	struct writing writing = { .table = *table };
	report_table_fit_columns(&writing.table, run->pool);
	plan_pieces(&writing, has_graphs);
	timings_end_pass(run->timings, "rows");

	if (has_graphs)
		writing.forest = call_forest_create(run->pool, leaves_of(table->outline),
						    writing.has_graph, &graph->tree);
	if (has_graphs && profile_has(table->profile, &branch_notes_dimension))
		writing.branches = branch_forest_create(writing.forest);
	struct error *err =
		pieces_write(run->pool, writing.starts.count - 1, make_piece, &writing, fd);
	g_clear_pointer(&writing.branches, branch_forest_destroy);
	g_clear_pointer(&writing.forest, call_forest_destroy);
	g_free(writing.has_graph);
	g_free(writing.starts.items);
	timings_end_pass(run->timings, "call graphs and text");
	return err;
}

static struct error *write_events(struct run *run, struct report_table table, int fd)
{
	struct report_options options = *table.options;
	options.query.event = table.event;
	options.query.event_count = table.event_count;
	options.query.keys =
		field_keys_fit(&options.query.keys, table.profile, table.event, table.event_count);
	options.columns =
		field_keys_fit(&options.columns, table.profile, table.event, table.event_count);
	if (!options.columns.count)
		options.columns = key_list_of("overhead");
	SCOPED(outline_destroy)
	struct outline *outline =
		outline_create(run->pool, table.profile, &options.query, &options.outline);
	table.outline = outline;
	g_autofree struct branch_counts *branches = NULL;
	if (options.has_branch_columns && profile_has(table.profile, &branch_notes_dimension))
		branches = branch_counts_of_rows(outline->tables[0]);
	table.branches = branches;
	table.options = &options;
	if (options.graph.shape == GRAPH_TREE || options.graph.shape == GRAPH_FRACTAL)
		options.graph.tree.most_indentation = MOST_INDENTATION;
	if (!options.shows_both_orders)
		return write_table(run, &table, fd);
	options.graph.tree.order = ORDER_CALLEE;
	struct error *err = write_table(run, &table, fd);
	options.graph.tree.order = ORDER_CALLER;
	return err ?: write_table(run, &table, fd);
}

static bool joins_table(const struct profile *profile, const struct report_options *options,
			uint32_t first, uint32_t event)
{
	return options->grouping == GROUP_ALL ||
	       (options->grouping == GROUP_AS_RECORDED &&
		profile->events[event].leader == profile->events[first].leader);
}

struct error *report_write(struct run *run, const struct profile *profile,
			   const struct report_options *options, int fd)
{
	struct buffer preface = { 0 };
	if (!options->is_quiet) {
		buffer_append_string(&preface, "#\n# Total Lost Samples: ");
		report_append_count(&preface, options, profile->lost_samples, 0);
		buffer_append_string(&preface, "\n#\n");
	}
	struct error *err = write_fully(fd, preface.data, preface.size);
	buffer_deinit(&preface);

	for (uint32_t first = 0, end; first < profile->event_count && !err; first = end) {
		end = first + 1;
		if (!report_shows_event(options, &profile->events[first]))
			continue;
		while (end < profile->event_count && joins_table(profile, options, first, end))
			end++;
		while (!report_shows_event(options, &profile->events[end - 1]))
			end--;
		struct report_table table = { options, profile, .event = first,
					      .event_count = end - first };
		err = write_events(run, table, fd);
	}
	return err;
}
