#include "output/export/wait_markers.h"

#include "base/scope.h"

struct marking {
	const struct tracks *tracks;
	struct wait_markers *markers;
	// By node.
	VECTOR(struct wait_node {
		enum thread_state state;
		const char *code; // The name of what waited. May be NULL.
		uint32_t kind;	  // With 1 added, once it is known.
	})
	nodes;
	GHashTable *kinds_by_name; // Likewise.
};

static void describe_nodes(struct marking *marking)
{
	const struct tracks *tracks = marking->tracks;
	const struct profile *profile = tracks->profile;
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct profile_function *function = &profile->functions[profile_real_function(
			profile, profile->entries[i]->labels.leaf)];
		struct wait_node *node = VECTOR_REACH(&marking->nodes, tracks->node_of_entry[i]);
		node->state = tracks->state_of_entry[i];
		// Whichever entry comes first, the result is the same.
		if (!module_is_marker(function->module) &&
		    g_strcmp0(function->name, node->code) > 0)
			node->code = function->name;
	}
}

// Kinds are numbered in the order of the samples.
static uint32_t kind_of(struct marking *marking, struct wait_node *node)
{
	if (node->kind)
		return node->kind - 1;
	g_autofree char *name = g_strjoin(" in ", thread_state_name(node->state), node->code, NULL);
	node->kind = GPOINTER_TO_UINT(g_hash_table_lookup(marking->kinds_by_name, name));
	if (!node->kind) {
		node->kind = (uint32_t)marking->markers->kinds.count + 1;
		g_hash_table_insert(marking->kinds_by_name, name, GUINT_TO_POINTER(node->kind));
		*VECTOR_PUSH(&marking->markers->kinds) =
			(struct marker_kind){ TAKE(name), node->state };
	}
	return node->kind - 1;
}

struct wait_markers wait_markers_create(const struct tracks *tracks,
					const struct moment_log *samples, const size_t *counts)
{
	struct wait_markers markers = { .log = moment_log_create(),
					.first = g_new0(size_t, tracks->list.count + 1) };
	if (!tracks->state_of_entry)
		return markers;
	g_autoptr(GHashTable) kinds_by_name = g_hash_table_new(g_str_hash, g_str_equal);
	struct marking marking = { tracks, &markers, .kinds_by_name = kinds_by_name };
	describe_nodes(&marking);
	struct moment_writer *writer = moment_writer_create(markers.log);
	struct moment block[MOMENTS_PER_BLOCK];
	for (size_t track = 0, at = 0; track < tracks->list.count; track++) {
		markers.first[track + 1] = markers.first[track];
		for (size_t end = at + counts[track]; at < end; at++) {
			if (at % MOMENTS_PER_BLOCK == 0)
				moment_log_read(samples, at / MOMENTS_PER_BLOCK, MOMENTS_PER_BLOCK,
						block);
			struct moment sample = block[at % MOMENTS_PER_BLOCK];
			struct wait_node *node = VECTOR_REACH(&marking.nodes, sample.number);
			if (node->state == STATE_RUNNING)
				continue;
			sample.number = kind_of(&marking, node);
			moment_writer_add(writer, sample);
			markers.first[track + 1]++;
		}
	}
	moment_writer_finish(writer, 0);
	g_free(marking.nodes.items);
	return markers;
}

void wait_markers_deinit(struct wait_markers *markers)
{
	for (size_t i = 0; i < markers->kinds.count; i++)
		g_free(markers->kinds.items[i].name);
	g_free(markers->kinds.items);
	g_free(markers->first);
	moment_log_destroy(markers->log);
}
