#include "output/flame/page_columns.h"

#include <libdeflate.h>

#include "base/leb128.h"
#include "base/text.h"
#include "output/flame/short_names.h"

#define NUMBERS_PER_BLOCK 131072
#define LINES_PER_BLOCK 4096
#define COMPRESSION_LEVEL 4

enum table {
	SUMMARY,
	LABELS,
	NODES,
	BASE_NODES,
	TRACKS,
	TALLIES,
	STATES, // Of the tallies, in wall-clock time.
	TABLE_COUNT,
};

struct block {
	const struct column *column;
	size_t first, end;
	char *base64;
};

struct encoder {
	const struct flame_tree *tree;
	struct used_ids labels;
	struct short_names short_names; // By row of `labels`.
	const struct stack_node *nodes;
	const struct track *tracks;
	const struct track_tally *tallies;
	char *summary;
	VECTOR(struct block) blocks;
};

struct column {
	const char *name;
	enum table table;
	uint64_t (*number)(const struct encoder *data, size_t row);
	void (*text)(const struct encoder *data, size_t row, struct buffer *out);
};

static const struct label *label_at(const struct encoder *data, size_t row)
{
	return &data->tree->labels->labels[data->labels.ids[row]];
}

#define NUMBER(name, value)                                                                        \
	static uint64_t name(const struct encoder *data, size_t row)                               \
	{                                                                                          \
		return value;                                                                      \
	}

NUMBER(kind, label_at(data, row)->kind)
NUMBER(is_of_runtime, label_at(data, row)->is_of_runtime)
NUMBER(more_sources, label_at(data, row)->has_more_sources)
NUMBER(spare_scopes, data->short_names.items[row].spare_scopes)
NUMBER(node_label, data->labels.rank_of_id[data->nodes[row].id])
// How many levels there are between the node before and this one's parent.
NUMBER(climb, row ? data->nodes[row - 1].depth + 1 - data->nodes[row].depth : 0)
NUMBER(base_self, data->tree->self[SIDE_BASE][row])
NUMBER(track_event, data->tracks[row].event)
NUMBER(track_tid, zigzag(data->tracks[row].tid))
NUMBER(track_is_rest, !data->tracks[row].comm)
NUMBER(tally_track, data->tallies[row].track)
NUMBER(tally_slot, data->tallies[row].time)
NUMBER(node_step,
       zigzag((int64_t)data->tallies[row].node - (row ? data->tallies[row - 1].node : 0)))
NUMBER(samples, data->tallies[row].samples)
NUMBER(state, data->tallies[row].state)
NUMBER(period, data->tallies[row].period)

#define TEXT(name, value)                                                                          \
	static void name(const struct encoder *data, size_t row G_GNUC_UNUSED, struct buffer *out) \
	{                                                                                          \
		text_append_printable(out, (value) ?: "");                                         \
	}

TEXT(summary_json, data->summary)
TEXT(full_name, label_at(data, row)->name)
TEXT(binary, label_at(data, row)->module ? label_at(data, row)->module->path : NULL)
TEXT(source, label_at(data, row)->source)
TEXT(track_host, data->tracks[row].host)

// As the labels spell it, for the page to find a thread's box.
static void track_name(const struct encoder *data, size_t row, struct buffer *out)
{
	g_autoptr(GString) name = g_string_new(NULL);
	label_spell_text(data->tracks[row].comm ?: "", name);
	buffer_append_string(out, name->len ? name->str : UNKNOWN_NAME);
}

// Empty if it is the full name.
static void short_name(const struct encoder *data, size_t row, struct buffer *out)
{
	const char *text = data->short_names.items[row].text;
	if (strcmp(text, label_at(data, row)->name) != 0)
		buffer_append_string(out, text);
}

static const struct column columns[] = {
	{ "summary", SUMMARY, .text = summary_json },
	{ "name", LABELS, .text = full_name },
	{ "shortName", LABELS, .text = short_name },
	{ "spareScopes", LABELS, .number = spare_scopes },
	{ "binary", LABELS, .text = binary },
	{ "source", LABELS, .text = source },
	{ "moreSources", LABELS, .number = more_sources },
	{ "isOfRuntime", LABELS, .number = is_of_runtime },
	{ "kind", LABELS, .number = kind },
	{ "label", NODES, .number = node_label },
	{ "climb", NODES, .number = climb },
	{ "baseSelf", BASE_NODES, .number = base_self },
	{ "event", TRACKS, .number = track_event },
	{ "thread", TRACKS, .text = track_name },
	{ "host", TRACKS, .text = track_host },
	{ "tid", TRACKS, .number = track_tid },
	{ "isRest", TRACKS, .number = track_is_rest },
	{ "track", TALLIES, .number = tally_track },
	{ "slot", TALLIES, .number = tally_slot },
	{ "nodeStep", TALLIES, .number = node_step },
	{ "samples", TALLIES, .number = samples },
	{ "period", TALLIES, .number = period },
	{ "state", STATES, .number = state },
};

static void append_leb128(struct buffer *out, uint64_t value)
{
	uint8_t *end = leb128_put(buffer_reserve(out, LEB128_MOST_BYTES), value);
	out->size = (size_t)(end - out->data);
}

static char *pack(const struct buffer *plain)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
	if (!compressor)
		g_error("out of memory");
	size_t room = libdeflate_zlib_compress_bound(compressor, plain->size);
	g_autofree uint8_t *packed = g_malloc(room);
	size_t size = libdeflate_zlib_compress(compressor, plain->data, plain->size, packed, room);
	libdeflate_free_compressor(compressor);
	return g_base64_encode(packed, size);
}

static void encode_block(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	const struct encoder *data = context;
	struct block *block = &data->blocks.items[index];
	struct buffer plain = { 0 };
	for (size_t row = block->first; row < block->end; row++) {
		if (block->column->number) {
			append_leb128(&plain, block->column->number(data, row));
		} else {
			block->column->text(data, row, &plain);
			buffer_append(&plain, "\n", 1);
		}
	}
	block->base64 = pack(&plain);
	buffer_deinit(&plain);
}

static void cut_blocks(struct encoder *data, const size_t rows[TABLE_COUNT])
{
	for (const struct column *column = columns; column < columns + G_N_ELEMENTS(columns);
	     column++) {
		size_t step = column->number ? NUMBERS_PER_BLOCK : LINES_PER_BLOCK;
		for (size_t row = 0; row < rows[column->table]; row += step)
			*VECTOR_PUSH(&data->blocks) =
				(struct block){ column, row, MIN(row + step, rows[column->table]),
						NULL };
	}
}

void page_columns_append(struct pool *pool, const struct flame_tree *tree,
			 const struct tracks *tracks, const json_t *summary, struct buffer *out)
{
	struct encoder data = {
		.tree = tree,
		.labels = stack_tree_used_ids(&tree->stacks, tree->labels->count),
		.nodes = tree->stacks.nodes,
		.tracks = tracks->list.items,
		.tallies = tracks->tallies.items,
		.summary = json_dumps(summary, JSON_COMPACT),
	};
	data.short_names =
		short_names_create(pool, tree->labels, data.labels.ids, data.labels.count);
	const size_t rows[TABLE_COUNT] = {
		[SUMMARY] = 1,
		[LABELS] = data.labels.count,
		[NODES] = tree->stacks.node_count,
		[BASE_NODES] = tree->profiles[SIDE_BASE] ? tree->stacks.node_count : 0,
		[TRACKS] = tracks->list.count,
		[TALLIES] = tracks->tallies.count,
		[STATES] = tracks->state_of_entry ? tracks->tallies.count : 0,
	};
	cut_blocks(&data, rows);
	pool_for(pool, data.blocks.count, encode_block, &data);
	for (size_t i = 0; i < data.blocks.count; i++) {
		const struct block *block = &data.blocks.items[i];
		buffer_printf(out, "<script type=\"text/plain\" data-column=\"%s\">",
			      block->column->name);
		buffer_append_string(out, block->base64);
		buffer_append_string(out, "</script>\n");
		g_free(block->base64);
	}
	g_free(data.blocks.items);
	free(data.summary);
	short_names_deinit(&data.short_names);
	used_ids_deinit(&data.labels);
}
