#include "profile/diff/diff_match.h"

enum name_flag {
	NAME_INLINED = 1 << 0,
	NAME_IN_KERNEL = 1 << 1,
	NAME_IN_GUEST = 1 << 2,
};

// LLVM's link-time optimisation gives local functions a suffix that changes with every build.
static const char *lasting_name(const char *name)
{
	const char *hash = name ? strstr(name, ".llvm.") : NULL;
	if (!hash)
		return name;
	g_autofree char *stem = g_strndup(name, hash - name);
	return g_intern_string(stem);
}

static struct key_value name_of(const struct key_source *source)
{
	const struct profile_function *function = source->site.function;
	return (struct key_value){
		.number = function->is_inlined * NAME_INLINED |
			  function->module->in_kernel * NAME_IN_KERNEL |
			  function->module->in_guest * NAME_IN_GUEST,
		.text = lasting_name(function->name),
		.offset = function->name ? 0 : function->offset,
	};
}

static void format_name(struct buffer *out, const struct key_value *value,
			const struct key_settings *settings)
{
	const struct module module = { .in_kernel = value->number & NAME_IN_KERNEL,
				       .in_guest = value->number & NAME_IN_GUEST };
	const struct profile_function function = { &module, value->text, value->offset,
						   .is_inlined = value->number & NAME_INLINED };
	sort_key_named("function")
		->format(out, &(struct key_value){ .function = &function }, settings);
}

const struct sort_key symbol_by_name_key = {
	.name = "symbol",
	.title = "Symbol",
	.kind = KEY_OF_FUNCTION,
	.needs = NEEDS_SYMBOLS,
	.value_of = name_of,
	.format = format_name,
};

struct file {
	const char *name;
	uint64_t period;
	GHashTable *functions; // The set of their names.
	GPtrArray *rows;
};

static void destroy_file(void *data)
{
	struct file *file = data;
	g_hash_table_unref(file->functions);
	g_ptr_array_unref(file->rows);
	g_free(file);
}

static int compare_names(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

// Of struct file, by name.
static GTree *files_of(const struct row_table *table)
{
	GTree *files = g_tree_new_full(compare_names, NULL, NULL, destroy_file);
	for (const struct row *row = table->rows; row < table->rows + table->count; row++) {
		const struct profile_function *function = row->site.function;
		struct file *file = g_tree_lookup(files, function->module->short_name);
		if (!file) {
			file = g_new(struct file, 1);
			*file = (struct file){ function->module->short_name, 0,
					       g_hash_table_new(g_str_hash, g_str_equal),
					       g_ptr_array_new() };
			g_tree_insert(files, (void *)file->name, file);
		}
		file->period += row->weights->total_period;
		if (function->name) {
			g_hash_table_add(file->functions, (void *)lasting_name(function->name));
			g_ptr_array_add(file->rows, (void *)row);
		}
	}
	return files;
}

// How much of `file`'s time is in functions that `other` has too.
static uint64_t shared_period(const struct file *file, const struct file *other)
{
	uint64_t period = 0;
	for (unsigned i = 0; i < file->rows->len; i++) {
		const struct row *row = file->rows->pdata[i];
		if (g_hash_table_contains(other->functions, lasting_name(row->site.function->name)))
			period += row->weights->total_period;
	}
	return period;
}

GHashTable *match_renamed_files(const struct row_table *baseline, const struct row_table *table)
{
	GHashTable *matches = g_hash_table_new(g_str_hash, g_str_equal);
	const struct key_list *keys = &table->query.keys;
	if (!key_list_has(keys, sort_key_named("dso")) || !key_list_has(keys, &symbol_by_name_key))
		return matches;
	g_autoptr(GTree) old_files = files_of(baseline), new_files = files_of(table);
	g_autoptr(GPtrArray) gone = g_ptr_array_new();
	for (GTreeNode *node = g_tree_node_first(old_files); node; node = g_tree_node_next(node))
		if (!g_tree_lookup(new_files, g_tree_node_key(node)))
			g_ptr_array_add(gone, g_tree_node_value(node));

	for (GTreeNode *node = g_tree_node_first(new_files); node; node = g_tree_node_next(node)) {
		const struct file *file = g_tree_node_value(node), *best = NULL;
		uint64_t most = file->period / 2;
		for (unsigned i = 0; i < gone->len && !g_tree_lookup(old_files, file->name); i++) {
			uint64_t shared = shared_period(file, gone->pdata[i]);
			if (shared > most) {
				most = shared;
				best = gone->pdata[i];
			}
		}
		if (best) {
			g_hash_table_insert(matches, (void *)file->name, (void *)best->name);
			g_ptr_array_remove(gone, (void *)best);
		}
	}
	return matches;
}
