#include "output/export/folded.h"

#include <inttypes.h>

#include "output/flame/flame_tree.h"
#include "output/text/pieces.h"

#define BYTES_PER_PIECE (256 << 10)

// Readers have no escapes, so what they would take for syntax is replaced.
static void rewrite(GString *name)
{
	g_strdelimit(name->str, ";", ':');
	// They trim lines, and take a number before the count for the count of a second profile.
	char *space = strrchr(name->str, ' ');
	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
	if (name->str[0] == ' ')
		name->str[0] = '_';
	// This would start a comment.
	if (g_str_has_prefix(name->str, "# "))
		name->str[1] = '_';
}

// The path to the last node visited. `ends[depth]` is where each of its frames ends in `line`.
struct path_text {
	struct buffer line;
	VECTOR(size_t) ends;
};

static void descend(struct path_text *path, const struct flame_tree *tree, uint32_t node)
{
	uint32_t depth = tree->stacks.nodes[node].depth;
	path->line.size = depth ? path->ends.items[depth - 1] : 0;
	if (depth > 1)
		buffer_append(&path->line, ";", 1);
	if (depth)
		buffer_append_string(&path->line, flame_tree_label(tree, node)->name);
	path->ends.count = depth;
	*VECTOR_PUSH(&path->ends) = path->line.size;
}

static void descend_to_parent(struct path_text *path, const struct flame_tree *tree, uint32_t node)
{
	const struct stack_node *nodes = tree->stacks.nodes;
	id_list ancestors = { 0 };
	for (uint32_t at = nodes[node].parent; at != NO_NODE; at = nodes[at].parent)
		*VECTOR_PUSH(&ancestors) = at;
	while (ancestors.count)
		descend(path, tree, ancestors.items[--ancestors.count]);
	g_free(ancestors.items);
}

struct pieces {
	const struct flame_tree *tree;
	id_list starts; // The first node of each, and then the number of nodes.
};

// By their text, as one line of a deep stack may be longer than thousands of others.
static id_list cut_pieces(const struct flame_tree *tree)
{
	size_t *name_lengths = g_new(size_t, tree->labels->count);
	for (uint32_t i = 0; i < tree->labels->count; i++)
		name_lengths[i] = strlen(tree->labels->labels[i].name);
	id_list starts = { 0 };
	VECTOR(size_t) ends = { 0 }; // As in struct path_text.
	size_t bytes = BYTES_PER_PIECE;
	for (uint32_t node = 0; node < tree->stacks.node_count; node++) {
		if (bytes >= BYTES_PER_PIECE) {
			*VECTOR_PUSH(&starts) = node;
			bytes = 0;
		}
		const struct stack_node *at = &tree->stacks.nodes[node];
		size_t end =
			at->depth ? *VECTOR_REACH(&ends, at->depth - 1) + 1 + name_lengths[at->id]
				  : 0;
		*VECTOR_REACH(&ends, at->depth) = end;
		bytes += tree->self[SIDE_SHOWN][node] ? end : 0;
	}
	*VECTOR_PUSH(&starts) = tree->stacks.node_count;
	g_free(ends.items);
	g_free(name_lengths);
	return starts;
}

static void make_lines(void *context, size_t piece, struct buffer *out)
{
	const struct pieces *pieces = context;
	const struct flame_tree *tree = pieces->tree;
	const uint32_t *start = &pieces->starts.items[piece];
	struct path_text path = { 0 };
	descend_to_parent(&path, tree, start[0]);
	for (uint32_t node = start[0]; node < start[1]; node++) {
		descend(&path, tree, node);
		if (tree->self[SIDE_SHOWN][node]) {
			buffer_append(out, path.line.data, path.line.size);
			buffer_printf(out, " %" PRIu64 "\n", tree->self[SIDE_SHOWN][node]);
		}
	}
	buffer_deinit(&path.line);
	g_free(path.ends.items);
}

struct error *folded_write(struct pool *pool, const struct profile *profile, uint32_t event, int fd)
{
	const struct flame_options options = { { profile }, .event = event, .rewrite = rewrite };
	SCOPED(flame_tree_destroy) struct flame_tree *tree = flame_tree_create(pool, &options);
	struct pieces pieces = { tree, cut_pieces(tree) };
	struct error *err = pieces_write(pool, pieces.starts.count - 1, make_lines, &pieces, fd);
	g_free(pieces.starts.items);
	return err;
}
