//	1 main 1f 1 step/1 0 2 300	from main+0x1f to step+0: 300 times, 2 of them mispredicted
//	1 main 1f 300			without branch stacks: 300 samples at main+0x1f
// BOLT wants every edge between basic blocks, but a CPU records only the taken ones. The others
// follow from the runs of code between those.
#include "output/pgo/bolt_fdata.h"

#include <inttypes.h>
#include <stdlib.h>

#include "output/pgo/basic_blocks.h"

// A line end cannot be escaped.
static const struct program_function *function_at(const struct code_profile *profile,
						  uint64_t address)
{
	const struct program_function *function = program_function_at(profile->program, address);
	return function && !strchr(function->name, '\n') ? function : NULL;
}

static void write_place(struct buffer *out, const struct program_function *function,
			uint64_t address)
{
	if (!function) {
		buffer_append_string(out, "0 [unknown] 0 ");
		return;
	}
	buffer_append_string(out, "1 ");
	size_t length = strlen(function->name) - (function->is_stub ? strlen("@plt") : 0);
	for (const char *at = function->name; at < function->name + length; at++) {
		buffer_append(out, "\\", *at == ' ' || *at == '\\');
		buffer_append(out, at, 1);
	}
	if (function->local_number)
		buffer_printf(out, "/%u", function->local_number);
	buffer_printf(out, "%s %" PRIx64 " ", function->is_stub ? "@PLT" : "",
		      address - function->start);
}

// The lines of one function. A task writes only its own.
struct piece {
	const struct code_profile *profile;
	const struct counted_function *function;
	VECTOR(struct trace) edges; // Without their `end`.
	struct buffer text;
	struct coverage coverage;
};

static void add_edge(struct piece *piece, uint64_t from, uint64_t to, uint64_t count,
		     uint64_t mispredicts)
{
	if (count)
		*VECTOR_PUSH(&piece->edges) = (struct trace){ from, to, 0, count, mispredicts };
}

static bool is_return(const struct piece *piece, const struct trace *trace)
{
	return trace->from != ELSEWHERE && is_return_at(piece->profile, trace->from);
}

// A branch between two functions goes with its source. A return is no edge to BOLT.
static void add_taken_edges(struct piece *piece)
{
	const struct counted_function *function = piece->function;
	for (size_t i = 0; i < function->departures.count; i++) {
		const struct trace *trace = &function->departures.items[i];
		if (!is_return(piece, trace))
			add_edge(piece, trace->from,
				 function_at(piece->profile, trace->to) ? trace->to : ELSEWHERE,
				 trace->count, trace->mispredicts);
	}
	for (size_t i = 0; i < function->arrivals.count; i++) {
		const struct trace *trace = &function->arrivals.items[i];
		if (!function_at(piece->profile, trace->from))
			add_edge(piece, ELSEWHERE, trace->to, trace->count, trace->mispredicts);
	}
}

// To BOLT a call goes on to the next instruction, though the CPU got there by a return.
static void count_returns(const struct piece *piece, struct function_code *code)
{
	struct trace_slice arrivals = piece->function->arrivals;
	for (size_t i = 0; i < arrivals.count; i++) {
		const struct trace *trace = &arrivals.items[i];
		struct counted_instruction *next = function_code_at(code, trace->to);
		if (next && next > code->instructions.items && next[-1].flow == FLOW_CALL &&
		    function_code_at(code, trace->end) &&
		    (trace->from == ELSEWHERE || is_return(piece, trace)))
			next[-1].went_on += trace->count;
	}
}

static void add_fall_throughs(struct piece *piece, struct function_code *code)
{
	count_returns(piece, code);
	g_autofree bool *starts = find_block_starts(piece->profile, piece->function, code);
	const struct counted_instruction *all = code->instructions.items;
	for (size_t i = 1; i < code->instructions.count; i++)
		if (starts[i])
			add_edge(piece, all[i - 1].address, all[i].address, all[i - 1].went_on, 0);
}

static void add_samples(struct piece *piece, const struct function_code *code)
{
	for (size_t i = 0; i < code->instructions.count; i++)
		add_edge(piece, ELSEWHERE, code->instructions.items[i].address,
			 code->instructions.items[i].count, 0);
}

static int compare_edges(const void *left, const void *right)
{
	const struct trace *a = left, *b = right;
	return COMPARE(a->from, b->from) ?: COMPARE(a->to, b->to);
}

static void write_edge(struct piece *piece, const struct trace *edge)
{
	if (piece->profile->has_branches)
		write_place(&piece->text, function_at(piece->profile, edge->from), edge->from);
	write_place(&piece->text, function_at(piece->profile, edge->to), edge->to);
	if (piece->profile->has_branches)
		buffer_printf(&piece->text, "%" PRIu64 " ", edge->mispredicts);
	buffer_printf(&piece->text, "%" PRIu64 "\n", edge->count);
}

static void write_edges(struct piece *piece)
{
	struct trace *edges = piece->edges.items;
	size_t count = piece->edges.count;
	qsort(edges, count, sizeof(*edges), compare_edges);
	for (size_t i = 0; i < count; i++) {
		if (i + 1 < count && compare_edges(&edges[i], &edges[i + 1]) == 0) {
			edges[i + 1].count += edges[i].count;
			edges[i + 1].mispredicts += edges[i].mispredicts;
		} else {
			write_edge(piece, &edges[i]);
		}
	}
}

static void write_piece(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	struct piece *piece = &((struct piece *)context)[index];
	if (!function_at(piece->profile, piece->function->symbol->start))
		return;
	struct function_code code = { 0 };
	function_code_read(&code, piece->profile, piece->function);
	if (piece->profile->has_branches) {
		add_taken_edges(piece);
		add_fall_throughs(piece, &code);
	} else {
		add_samples(piece, &code);
	}
	if (piece->edges.count)
		write_edges(piece);
	piece->coverage =
		(struct coverage){ piece->function->samples, 1, code.runs, code.bad_runs };
	function_code_deinit(&code);
	g_free(piece->edges.items);
}

struct coverage bolt_fdata_write(struct pool *pool, const struct code_profile *profile,
				 struct buffer *out)
{
	size_t count = profile->functions.count;
	g_autofree struct piece *pieces = g_new(struct piece, count);
	for (size_t i = 0; i < count; i++)
		pieces[i] = (struct piece){ profile, .function = &profile->functions.items[i] };
	pool_for(pool, count, write_piece, pieces);

	// BOLT goes by the event's name to tell time from instructions.
	g_autofree char *event = g_strcanon(g_strdup(profile->event->name),
					    G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_:/=,.", '_');
	if (!profile->has_branches)
		buffer_printf(out, "no_lbr %s:\n", event);
	struct coverage coverage = { 0 };
	for (size_t i = 0; i < count; i++) {
		buffer_append(out, pieces[i].text.data, pieces[i].text.size);
		buffer_deinit(&pieces[i].text);
		coverage_add(&coverage, pieces[i].coverage);
	}
	return coverage;
}
