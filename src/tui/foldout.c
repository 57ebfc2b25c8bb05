#include "tui/foldout.h"

#include <inttypes.h>

#include "base/containers/hash_index.h"

struct fold {
	enum unfolding unfolding;
	bool is_chosen;
	const struct call_node *tree; // NULL until it is needed.
	GHashTable *toggled; // The paths of the branches that the user has flipped; or NULL.
};

struct foldout *foldout_create(struct pool *pool, const struct row_table *table, bool is_nested,
			       const struct call_tree_options *options)
{
	struct foldout *foldout = g_new(struct foldout, 1);
	*foldout = (struct foldout){
		.pool = pool,
		.table = table,
		.outline = outline_over(pool, table, is_nested),
		.has_trees = options != NULL,
		.options = options ? *options : (struct call_tree_options){ 0 },
		.lines = g_array_new(FALSE, FALSE, sizeof(struct foldout_line)),
	};
	for (unsigned level = 0; level < foldout->outline->level_count; level++)
		foldout->folds[level] = g_new0(struct fold, foldout->outline->tables[level]->count);
	return foldout;
}

unsigned foldout_level(const struct foldout *foldout, const struct row *row)
{
	unsigned level = 0;
	for (; level + 1 < foldout->outline->level_count; level++) {
		const struct row_table *table = foldout->outline->tables[level];
		if ((uintptr_t)row - (uintptr_t)table->rows < table->count * sizeof(*row))
			break;
	}
	return level;
}

static bool is_upper(const struct foldout *foldout, const struct row *row)
{
	return foldout_table_of(foldout, row) != foldout->table;
}

static struct fold *fold_of(const struct foldout *foldout, const struct row *row)
{
	unsigned level = foldout_level(foldout, row);
	return &foldout->folds[level][row - foldout->outline->tables[level]->rows];
}

// Each row of any level, with those below it next.
#define FOR_EACH_ROW(at, foldout)                                                                  \
	for (const struct outline_line *at = (foldout)->outline->lines.items;                      \
	     at && at < (foldout)->outline->lines.items + (foldout)->outline->lines.count; at++)

static void forget_trees(struct foldout *foldout)
{
	for (size_t i = 0; i < foldout->table->count; i++) {
		struct fold *fold = fold_of(foldout, &foldout->table->rows[i]);
		fold->tree = NULL;
		g_clear_pointer(&fold->toggled, g_hash_table_unref);
	}
	arena_deinit(&foldout->nodes);
	foldout->nodes = (struct arena){ 0 };
}

void foldout_destroy(struct foldout *foldout)
{
	forget_trees(foldout);
	g_array_unref(foldout->lines);
	for (unsigned level = 0; level < foldout->outline->level_count; level++)
		g_free(foldout->folds[level]);
	outline_destroy(foldout->outline);
	g_free(foldout);
}

// A tree's only branch is open from the start, as it leaves nothing to choose.
static bool branch_is_open(const struct fold *fold, const struct foldout_line *head)
{
	bool at_first = fold->unfolding == UNFOLDED_FULLY ||
			(head->parent == fold->tree && head->parent->child_count == 1);
	return at_first != (fold->toggled &&
			    g_hash_table_contains(fold->toggled, GSIZE_TO_POINTER(head->path)));
}

static uint64_t hash_on(uint64_t before, uint64_t more)
{
	return hash_bytes((uint64_t[]){ before, more }, 2 * sizeof(uint64_t));
}

static uint64_t path_to(const struct foldout *foldout, uint64_t above, const struct call_node *node)
{
	const struct profile_function *function = node->site.function;
	struct buffer name = { 0 };
	call_node_append_name(&name, node, foldout->options.key, &foldout->table->query.settings);
	// Two functions may have one name.
	buffer_printf(&name, " %s %" PRIx64, function->module->short_name,
		      function->is_inlined ? 0 : function->offset);
	uint64_t path = hash_on(above, hash_bytes(name.data, name.size));
	buffer_deinit(&name);
	return path;
}

// `above` is the line that they hang from, but with the tree's root on a row's own.
static void list_branches(GArray *lines, const struct foldout *foldout, struct foldout_line above,
			  unsigned depth)
{
	for (uint32_t i = 0; i < above.node->child_count; i++) {
		const struct call_node *head = &above.node->children[i];
		struct foldout_line line = { above.row, head, above.node,
					     path_to(foldout, above.path, head), depth };
		g_array_append_val(lines, line);
		if (!branch_is_open(fold_of(foldout, line.row), &line))
			continue;
		for (line.parent = NULL; call_node_runs_on(line.node);) {
			line.node = line.node->children;
			line.path = path_to(foldout, line.path, line.node);
			g_array_append_val(lines, line);
		}
		list_branches(lines, foldout, line, depth + 1);
	}
}

static void list_tree(GArray *lines, const struct foldout *foldout, const struct row *row)
{
	const struct fold *fold = fold_of(foldout, row);
	if (fold->unfolding != FOLDED && fold->tree)
		list_branches(lines, foldout, (struct foldout_line){ row, .node = fold->tree }, 0);
}

static void list_rows(struct foldout *foldout)
{
	g_array_set_size(foldout->lines, 0);
	unsigned deepest = 0; // The level down to which the rows above are unfolded.
	FOR_EACH_ROW (at, foldout) {
		if (at->level > deepest)
			continue;
		const struct fold *fold = fold_of(foldout, at->row);
		deepest = at->level + (fold->is_chosen && fold->unfolding != FOLDED);
		if (!fold->is_chosen)
			continue;
		struct foldout_line line = { .row = at->row };
		g_array_append_val(foldout->lines, line);
		list_tree(foldout->lines, foldout, line.row);
	}
}

void foldout_choose_rows(struct foldout *foldout, double least_percent,
			 bool (*admits)(const void *context, const struct row *row),
			 const void *context)
{
	const struct row_table *table = foldout->table;
	bool holds_admitted[MOST_SORT_KEYS + 1] = { 0 }; // By level, since the last row above it.
	for (size_t i = foldout->outline->lines.count; i--;) {
		const struct outline_line *at = &foldout->outline->lines.items[i];
		bool is_admitted = is_upper(foldout, at->row) ? holds_admitted[at->level + 1]
							      : admits(context, at->row);
		holds_admitted[at->level + 1] = false;
		holds_admitted[at->level] |= is_admitted;
		fold_of(foldout, at->row)->is_chosen =
			is_admitted && row_percent(table, at->row) >= least_percent;
	}
	list_rows(foldout);
}

bool foldout_has_chosen(const struct foldout *foldout, const struct row *row)
{
	return fold_of(foldout, row)->is_chosen;
}

static bool can_unfold(const struct foldout *foldout, const struct row *row)
{
	return foldout->has_trees || is_upper(foldout, row);
}

// The index of the row's own line, for any of its lines.
static size_t row_line(const struct foldout *foldout, size_t index)
{
	while (foldout_line(foldout, index)->node)
		index--;
	return index;
}

// The index of the line that a node's line hangs from.
static size_t line_above(const struct foldout *foldout, size_t index)
{
	const struct call_node *parent = foldout_line(foldout, index--)->parent;
	while (parent && foldout_line(foldout, index)->node &&
	       foldout_line(foldout, index)->node != parent)
		index--;
	return index;
}

const struct profile_function *foldout_real_function(const struct foldout *foldout, size_t index)
{
	const struct call_node *node = foldout_line(foldout, index)->node;
	while (node && node->site.function->is_inlined) {
		if (foldout->options.order == ORDER_CALLER)
			node = foldout_line(foldout, index = line_above(foldout, index))->node;
		else if (node->child_count)
			node = node->children;
		else
			return NULL;
	}
	if (node)
		return node->site.function;
	const struct row *row = foldout_line(foldout, index)->row;
	bool row_says =
		key_list_has(&foldout_table_of(foldout, row)->query.keys, sort_key_named("symbol"));
	return row_says ? row->site.function : NULL;
}

// Lists the tree under the row's own line anew. Returns its number of lines.
static size_t relist_row(struct foldout *foldout, size_t index)
{
	size_t end = index + 1;
	while (end < foldout->lines->len && foldout_line(foldout, end)->node)
		end++;
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct foldout_line));
	list_tree(lines, foldout, foldout_line(foldout, index)->row);
	g_array_remove_range(foldout->lines, index + 1, end - index - 1);
	g_array_insert_vals(foldout->lines, index + 1, lines->data, lines->len);
	return lines->len;
}

char foldout_sign(const struct foldout *foldout, size_t index)
{
	const struct foldout_line *line = foldout_line(foldout, index);
	const struct fold *fold = fold_of(foldout, line->row);
	if (!line->node)
		return !can_unfold(foldout, line->row) ? ' '
		       : fold->unfolding == FOLDED     ? '+'
						       : '-';
	if (!line->parent || !line->node->child_count)
		return ' ';
	return branch_is_open(fold, line) ? '-' : '+';
}

size_t foldout_toggle(struct foldout *foldout, size_t index)
{
	while (foldout_line(foldout, index)->node && !foldout_line(foldout, index)->parent)
		index--;
	const struct foldout_line *line = foldout_line(foldout, index);
	struct fold *fold = fold_of(foldout, line->row);
	if (line->node) {
		fold->toggled = fold->toggled ?: g_hash_table_new(NULL, NULL);
		if (!g_hash_table_remove(fold->toggled, GSIZE_TO_POINTER(line->path)))
			g_hash_table_add(fold->toggled, GSIZE_TO_POINTER(line->path));
	} else {
		foldout_set_unfolding(foldout, line->row,
				      fold->unfolding == FOLDED ? UNFOLDED_ONCE : FOLDED);
	}
	if (is_upper(foldout, line->row))
		list_rows(foldout);
	else
		relist_row(foldout, row_line(foldout, index));
	return index;
}

enum unfolding foldout_unfolding(const struct foldout *foldout, const struct row *row)
{
	return fold_of(foldout, row)->unfolding;
}

void foldout_set_unfolding(struct foldout *foldout, const struct row *row, enum unfolding unfolding)
{
	struct fold *fold = fold_of(foldout, row);
	fold->unfolding = can_unfold(foldout, row) ? unfolding : FOLDED;
	g_clear_pointer(&fold->toggled, g_hash_table_unref);
}

void foldout_set_unfolding_below(struct foldout *foldout, const struct row *row,
				 enum unfolding unfolding)
{
	unsigned level = row ? foldout_level(foldout, row) : 0;
	bool is_within = !row;
	FOR_EACH_ROW (at, foldout) {
		if (row && at->level <= level)
			is_within = at->row == row;
		if (is_within)
			foldout_set_unfolding(foldout, at->row, unfolding);
	}
}

void foldout_copy_upper_folds(struct foldout *foldout, const struct foldout *from)
{
	g_autoptr(GHashTable) folds = g_hash_table_new(NULL, NULL);
	FOR_EACH_ROW (at, from) {
		if (is_upper(from, at->row))
			g_hash_table_insert(folds, GSIZE_TO_POINTER(foldout_row_id(from, at->row)),
					    fold_of(from, at->row));
	}
	FOR_EACH_ROW (at, foldout) {
		if (!is_upper(foldout, at->row))
			continue;
		const struct fold *old = g_hash_table_lookup(
			folds, GSIZE_TO_POINTER(foldout_row_id(foldout, at->row)));
		if (old)
			fold_of(foldout, at->row)->unfolding = old->unfolding;
	}
}

void foldout_set_order(struct foldout *foldout, enum call_order order)
{
	forget_trees(foldout);
	foldout->options.order = order;
}

uint64_t foldout_row_id(const struct foldout *foldout, const struct row *row)
{
	uint64_t id = 0;
	for (unsigned i = 0; i < foldout_table_of(foldout, row)->query.keys.count; i++)
		id = hash_on(id, key_value_hash(&row->values[i]));
	return id;
}

struct fold_memory {
	GHashTable *folds; // A row's id to its struct fold, without a tree.
};

static void fold_destroy(void *data)
{
	struct fold *fold = data;
	g_clear_pointer(&fold->toggled, g_hash_table_unref);
	g_free(fold);
}

struct fold_memory *fold_memory_create(void)
{
	struct fold_memory *memory = g_new(struct fold_memory, 1);
	memory->folds = g_hash_table_new_full(NULL, NULL, NULL, fold_destroy);
	return memory;
}

void fold_memory_destroy(struct fold_memory *memory)
{
	g_hash_table_unref(memory->folds);
	g_free(memory);
}

void foldout_remember(struct foldout *foldout, enum unfolding usual, struct fold_memory *memory)
{
	FOR_EACH_ROW (at, foldout) {
		struct fold *fold = fold_of(foldout, at->row);
		if (!can_unfold(foldout, at->row) || (fold->unfolding == usual && !fold->toggled))
			continue;
		struct fold kept = { fold->unfolding, .toggled = TAKE(fold->toggled) };
		uint64_t id = foldout_row_id(foldout, at->row);
		g_hash_table_insert(memory->folds, GSIZE_TO_POINTER(id),
				    g_memdup2(&kept, sizeof(kept)));
	}
}

void foldout_recall(struct foldout *foldout, struct fold_memory *memory)
{
	FOR_EACH_ROW (at, foldout) {
		if (!g_hash_table_size(memory->folds))
			return;
		uint64_t id = foldout_row_id(foldout, at->row);
		g_autofree void *kept = NULL;
		if (g_hash_table_steal_extended(memory->folds, GSIZE_TO_POINTER(id), NULL, &kept))
			*fold_of(foldout, at->row) = *(struct fold *)kept;
	}
}

// Returns the number of lines that were added after line `index`.
static size_t build_if_wanted(struct foldout *foldout, size_t index)
{
	const struct row *row = foldout_line(foldout, index)->row;
	struct fold *fold = fold_of(foldout, row);
	if (fold->unfolding == FOLDED || fold->tree || is_upper(foldout, row))
		return 0;
	// The threshold is taken of the row, so that small rows unfold too.
	struct call_tree_options options = foldout->options;
	const struct row_table *table = foldout->table;
	uint64_t all = table->profile->events[table->query.event].period;
	if (!options.is_fractal)
		options.least_percent *= percent_of(row->weights->total_period, all) / 100;
	fold->tree = call_tree_of_row(foldout->pool, table, row, &options, &foldout->nodes);
	return relist_row(foldout, index);
}

size_t foldout_prepare(struct foldout *foldout, size_t index, size_t margin)
{
	if (index >= foldout->lines->len)
		return 0;
	size_t added = 0;
	for (size_t at = index; at-- > 0 && index + added - at <= margin;)
		added += build_if_wanted(foldout, at);
	index += added;
	for (size_t at = index; at < foldout->lines->len && at <= index + margin; at++)
		build_if_wanted(foldout, at);
	return added;
}
