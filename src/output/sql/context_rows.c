#include "output/sql/context_rows.h"

#include <inttypes.h>

#include "base/containers/intern.h"
#include "profile/trees/stack_tree.h"

// Interned as bytes, and so are its texts.
struct location_key {
	const char *symbol, *dso, *file;
	uint32_t line, is_inlined;
};

struct numbered_profile {
	const struct profile *profile;
	struct frame_ids frames; // Their ids are numbers in `locations`.
	bool *is_numbered;	 // By the profile's location.
};

// Locations are numbered as the contexts come to them, so by content alone.
struct numbering {
	const struct sql_export *export;
	struct numbered_profile *profiles;
	struct arena arena;
	struct intern_table texts, locations;
};

static bool is_dropped(const struct context *context)
{
	return !context->entry || !context->entry->samples;
}

static uint32_t number_frame(struct numbering *numbering, const struct profile *profile,
			     const struct profile_frame *frame)
{
	const struct profile_function *function = &profile->functions[frame->function];
	char address[sizeof("0x") + 16];
	if (!function->name)
		g_snprintf(address, sizeof(address), "%#.16" PRIx64, function->offset);
	const struct location_key key = {
		intern_copy(&numbering->texts, function->name ?: address),
		intern_copy(&numbering->texts, function->module->short_name),
		intern_copy(&numbering->texts, frame->file),
		frame->line,
		function->is_inlined,
	};
	return intern(&numbering->locations, &key, sizeof(key));
}

static void number_location(struct numbering *numbering, struct numbered_profile *of,
			    uint32_t index)
{
	if (of->is_numbered[index])
		return;
	of->is_numbered[index] = true;
	const struct profile_location *location = &of->profile->locations[index];
	uint32_t *ids = &of->frames.ids[of->frames.first[index]];
	for (uint32_t level = location->frame_count; level--;)
		*ids++ = number_frame(numbering, of->profile, &location->frames[level]);
}

static void numbering_init(struct numbering *numbering, const struct sql_export *export)
{
	*numbering = (struct numbering){ export, .profiles = g_new(struct numbered_profile,
								   export->profiles->len) };
	intern_table_init(&numbering->texts, &numbering->arena);
	intern_table_init(&numbering->locations, &numbering->arena);
	for (unsigned i = 0; i < export->profiles->len; i++) {
		const struct profile *profile = export->profiles->pdata[i];
		numbering->profiles[i] =
			(struct numbered_profile){ profile, frame_ids_create(profile),
						   g_new0(bool, profile->location_count) };
	}
	for (size_t i = 0; i < export->contexts.count; i++) {
		const struct context *context = &export->contexts.items[i];
		if (is_dropped(context))
			continue;
		struct numbered_profile *of = &numbering->profiles[context->profile];
		for (size_t level = context->entry->labels.depth; level--;)
			number_location(numbering, of, context->entry->stack[level]);
		number_location(numbering, of, context->entry->labels.leaf);
	}
}

static void numbering_deinit(struct numbering *numbering)
{
	for (unsigned i = 0; i < numbering->export->profiles->len; i++) {
		frame_ids_deinit(&numbering->profiles[i].frames);
		g_free(numbering->profiles[i].is_numbered);
	}
	g_free(numbering->profiles);
	intern_table_deinit(&numbering->texts);
	intern_table_deinit(&numbering->locations);
	arena_deinit(&numbering->arena);
}

static void get_stack(const void *data, size_t index, id_list *out)
{
	const struct numbering *numbering = data;
	const struct context *context = &numbering->export->contexts.items[index];
	if (!is_dropped(context))
		frame_ids_of_stack(&numbering->profiles[context->profile].frames, context->entry,
				   out);
}

static void write_locations(const struct numbering *numbering)
{
	SCOPED(row_writer_finish)
	struct row_writer *rows = row_writer_create(
		numbering->export->database, "locations (symbol, dso, inlined, file, line)", 5);
	for (uint32_t i = 0; i < numbering->locations.all.count; i++) {
		const struct location_key *location = interned(&numbering->locations, i);
		row_string(rows, location->symbol);
		row_string(rows, location->dso);
		row_integer(rows, location->is_inlined);
		row_string(rows, location->file);
		row_integer_if(rows, location->line, location->line);
	}
}

static void write_frames(struct database *database, const struct stack_tree *tree)
{
	SCOPED(row_writer_finish)
	struct row_writer *rows =
		row_writer_create(database, "frame_rows (caller_id, location_id)", 2);
	for (uint32_t i = 0; i < tree->node_count; i++) {
		const struct stack_node *node = &tree->nodes[i];
		row_integer_if(rows, node->parent != NO_NODE, (int64_t)node->parent + 1);
		row_integer(rows, (int64_t)node->id + 1);
	}
}

static void write_context(struct row_writer *rows, const struct numbered_profile *of,
			  const struct profile_labels *labels, uint32_t node)
{
	row_string(rows, of->profile->events[labels->event].name);
	row_integer(rows, labels->pid);
	row_integer(rows, labels->tid);
	row_string(rows, of->profile->texts[labels->comm]);
	// The real function is the outermost.
	row_integer(rows, (int64_t)of->frames.ids[of->frames.first[labels->leaf]] + 1);
	row_integer_if(rows, node != NO_NODE, (int64_t)node + 1);
	row_string(rows, stack_end_name(labels->end));
	row_string(rows, profile_file(of->profile, labels->set));
}

static void write_state(struct row_writer *rows, const struct profile *profile,
			const struct profile_labels *labels)
{
	uint64_t waker_tid = profile_label(profile, labels, DIMENSION(WAKER_TID)).number;
	row_string(rows, profile_label(profile, labels, DIMENSION(STATE)).text);
	row_string(rows, profile_label(profile, labels, DIMENSION(WAKER)).text);
	row_integer_if(rows, waker_tid, (int64_t)waker_tid);
}

bool context_rows_write(const struct sql_export *export, struct pool *pool)
{
	struct numbering numbering;
	numbering_init(&numbering, export);
	write_locations(&numbering);
	struct stack_tree tree =
		stack_tree_build(pool, export->contexts.count, get_stack, &numbering);
	write_frames(export->database, &tree);

	SCOPED(row_writer_finish)
	struct row_writer *rows =
		row_writer_create(export->database, "contexts", export->has_states ? 12 : 9);
	bool has_dropped = false;
	for (size_t i = 0; i < export->contexts.count; i++) {
		const struct context *context = &export->contexts.items[i];
		has_dropped |= is_dropped(context);
		if (is_dropped(context))
			continue;
		row_integer(rows, (int64_t)i + 1);
		write_context(rows, &numbering.profiles[context->profile], &context->entry->labels,
			      tree.node_of_stack[i]);
		if (export->has_states)
			write_state(rows, numbering.profiles[context->profile].profile,
				    &context->entry->labels);
	}
	stack_tree_deinit(&tree);
	numbering_deinit(&numbering);
	return has_dropped;
}
