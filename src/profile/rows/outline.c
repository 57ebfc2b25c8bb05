#include "profile/rows/outline.h"

#include "base/search.h"
#include "base/threads/parallel_sort.h"

static bool name_passes(const struct profile_function *function,
			const struct outline_options *options)
{
	const char *name = function->name;
	if (!name)
		return !options->only_named && !options->symbol_substring && !options->symbol;
	return (!options->symbol_substring || strstr(name, options->symbol_substring)) &&
	       (!options->symbol || function_is_called(function, options->symbol));
}

static bool names_functions(const struct sort_key *key)
{
	return key->kind == KEY_OF_FUNCTION && (key->needs & NEEDS_SYMBOLS);
}

struct leaf_test {
	const struct profile *profile;
	const struct outline_options *options;
};

static bool leaf_passes(const void *context, const struct profile_entry *entry)
{
	const struct leaf_test *test = context;
	uint32_t function = profile_real_function(test->profile, entry->labels.leaf);
	return name_passes(&test->profile->functions[function], test->options);
}

// Where the rows have no names to go by, the samples' own are tested.
static bool tests_leaves(const struct key_list *keys, const struct outline_options *options)
{
	for (unsigned i = 0; i < keys->count; i++)
		if (names_functions(keys->keys[i]))
			return false;
	return options->only_named || options->symbol_substring;
}

static bool is_shown(const struct row_table *table, const struct row *row,
		     const struct outline_options *options)
{
	if (row_percent(table, row) < options->least_percent)
		return false;
	for (unsigned i = 0; i < table->query.keys.count; i++) {
		const struct sort_key *key = table->query.keys.keys[i];
		const struct key_value *value = &row->values[i];
		if (names_functions(key) ? !name_passes(value->function, options)
					 : options->only_named && value->function && !value->text)
			return false;
		if (options->only_with_parent && strcmp(key->name, "parent") == 0 &&
		    strcmp(value->text, NO_PARENT) == 0)
			return false;
	}
	return true;
}

// The rows of one level, in runs that each belong under one row of the level above.
struct level {
	const struct row **rows;
	size_t count;
	unsigned parent_keys;
};

static int by_parent_then_rank(const void *left, const void *right, void *context)
{
	const struct row *const *a = left, *const *b = right;
	const struct level *level = context;
	return row_compare_keys(*a, *b, level->parent_keys) ?: COMPARE(*a, *b);
}

static void add_lines(struct outline *outline, const struct level *levels, unsigned depth,
		      const struct row *parent, const struct outline_options *options)
{
	const struct level *level = &levels[depth];
	size_t at =
		PARTITION_POINT(i, 0, level->count,
				row_compare_keys(level->rows[i], parent, level->parent_keys) < 0);
	for (; at < level->count && !row_compare_keys(level->rows[at], parent, level->parent_keys);
	     at++) {
		if (!is_shown(outline->tables[depth], level->rows[at], options))
			continue;
		*VECTOR_PUSH(&outline->lines) = (struct outline_line){ level->rows[at], depth };
		if (depth + 1 < outline->level_count)
			add_lines(outline, levels, depth + 1, level->rows[at], options);
	}
}

static void add_nested_tables(struct outline *outline, struct pool *pool,
			      const struct profile *profile, const struct row_query *query)
{
	struct row_query level = *query;
	level.keys.count = 0;
	for (unsigned i = 0; i < query->keys.count; i++)
		if (sort_key_is_measure(query->keys.keys[i]))
			key_list_add(&level.keys, query->keys.keys[i]);
	for (unsigned i = 0; i < query->keys.count; i++) {
		if (sort_key_is_measure(query->keys.keys[i]))
			continue;
		key_list_add(&level.keys, query->keys.keys[i]);
		outline->tables[outline->level_count++] = row_table_create(pool, profile, &level);
	}
}

static void list_lines(struct outline *outline, struct pool *pool,
		       const struct outline_options *options)
{
	struct level levels[MOST_SORT_KEYS] = { 0 };
	for (unsigned depth = 0; depth < outline->level_count; depth++) {
		const struct row_table *table = outline->tables[depth];
		struct level *level = &levels[depth];
		*level = (struct level){ g_new(const struct row *, table->count), table->count,
					 depth ? outline->tables[depth - 1]->query.keys.count : 0 };
		for (size_t i = 0; i < table->count; i++)
			level->rows[i] = &table->rows[i];
		if (depth)
			parallel_sort(pool, level->rows, level->count, sizeof(*level->rows),
				      by_parent_then_rank, level);
	}
	add_lines(outline, levels, 0, NULL, options);
	for (unsigned depth = 0; depth < outline->level_count; depth++)
		g_free(levels[depth].rows);
}

struct outline *outline_create(struct pool *pool, const struct profile *profile,
			       const struct row_query *query, const struct outline_options *options)
{
	struct outline *outline = g_new0(struct outline, 1);
	struct leaf_test test = { profile, options };
	struct row_query narrowed = *query;
	if (tests_leaves(&query->keys, options)) {
		narrowed.admits = leaf_passes;
		narrowed.context = &test;
	}
	if (options->is_nested)
		add_nested_tables(outline, pool, profile, &narrowed);
	if (!outline->level_count)
		outline->tables[outline->level_count++] =
			row_table_create(pool, profile, &narrowed);
	list_lines(outline, pool, options);
	return outline;
}

struct outline *outline_over(struct pool *pool, const struct row_table *table, bool is_nested)
{
	struct outline *outline = g_new0(struct outline, 1);
	const struct key_list *keys = &table->query.keys;
	struct row_query level = table->query;
	bool has_key = false;
	for (unsigned i = 0; is_nested && i < keys->count; i++) {
		if (sort_key_is_measure(keys->keys[i]))
			continue;
		level.keys.count = i;
		if (has_key)
			outline->tables[outline->level_count++] =
				row_table_create(pool, table->profile, &level);
		has_key = true;
	}
	outline->tables[outline->level_count++] = (struct row_table *)table;
	outline->borrows_last_table = true;
	list_lines(outline, pool, &(struct outline_options){ 0 });
	return outline;
}

static bool location_passes(const struct profile *profile, uint32_t location,
			    const struct outline_options *options)
{
	const struct profile_location *at = &profile->locations[location];
	for (uint32_t i = 0; i < at->frame_count; i++)
		if (name_passes(&profile->functions[at->frames[i].function], options))
			return true;
	return false;
}

// Whether it counts in a row that is not hidden for its name or its parent.
static bool entry_is_shown(const struct profile *profile, const struct profile_entry *entry,
			   const struct row_query *query, const struct outline_options *options)
{
	struct key_source source = { profile, &query->settings, .entry = entry };
	if (options->only_with_parent &&
	    strcmp(sort_key_named("parent")->value_of(&source).text, NO_PARENT) == 0)
		return false;
	if (tests_leaves(&query->keys, options))
		return leaf_passes(&(struct leaf_test){ profile, options }, entry);
	for (unsigned i = 0; query->children && i < entry->labels.depth; i++)
		if (location_passes(profile, entry->stack[i], options))
			return true;
	const struct profile_location *leaf = &profile->locations[entry->labels.leaf];
	uint32_t self = leaf->frames[query->self_is_inline ? 0 : leaf->frame_count - 1].function;
	return name_passes(&profile->functions[self], options);
}

void outline_retotal(struct profile_event *events, const struct profile *profile,
		     const struct row_query *query, const struct outline_options *options)
{
	if (!options->only_named && !options->symbol_substring && !options->only_with_parent &&
	    !options->symbol)
		return;
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct profile_entry *entry = profile->entries[i];
		if (entry_is_shown(profile, entry, query, options))
			continue;
		events[entry->labels.event].samples -= entry->samples;
		events[entry->labels.event].period -= entry->period;
		events[entry->labels.event].latency -= profile_entry_latency(profile, entry);
	}
}

void outline_destroy(struct outline *outline)
{
	for (unsigned depth = 0; depth < outline->level_count - outline->borrows_last_table;
	     depth++)
		row_table_destroy(outline->tables[depth]);
	g_free(outline->lines.items);
	g_free(outline);
}
