#include "profile/functions/tags.h"

#include <stdlib.h>
#include <string.h>

struct namesake {
	struct profile_function *function;
	const char *scope, *path;
	const char *file; // The end of the path, and at first its base name.
};

static int compare_paths(const void *left, const void *right)
{
	const struct namesake *a = left, *b = right;
	return g_strcmp0(a->file, b->file)
		       ?: COMPARE((uintptr_t)a->function->module, (uintptr_t)b->function->module)
		       ?: g_strcmp0(a->path, b->path);
}

static size_t shared_folder_length(const char *a, const char *b)
{
	size_t length = 0;
	for (size_t i = 0; a[i] && a[i] == b[i]; i++)
		length = a[i] == '/' ? i + 1 : length;
	return length;
}

// Builds are made in different folders, so only the files of one build can show that the folder
// matters. These are their paths from where they part.
static GHashTable *telling_paths(struct namesake *all, size_t count)
{
	GHashTable *paths = g_hash_table_new(g_str_hash, g_str_equal);
	qsort(all, count, sizeof(*all), compare_paths);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count &&
				      g_strcmp0(all[end].file, all[first].file) == 0 &&
				      all[end].function->module == all[first].function->module;)
			end++;
		if (!all[first].path)
			continue;
		size_t shared = shared_folder_length(all[first].path, all[end - 1].path);
		for (size_t i = first; i < end; i++)
			g_hash_table_add(paths, (void *)(all[i].path + shared));
	}
	return paths;
}

static const char *longest_ending(const char *path, GHashTable *endings)
{
	while (!g_hash_table_contains(endings, path))
		path = strchr(path, '/') + 1;
	return path;
}

static int compare_tags(const void *left, const void *right)
{
	const struct namesake *a = left, *b = right;
	return g_strcmp0(a->scope, b->scope) ?: g_strcmp0(a->file, b->file)
			?: strcmp(a->function->name, b->function->name);
}

// For those of one scope.
static void rename_all(const struct namesake *all, size_t count, bool shows_scope,
		       struct arena *names)
{
	bool shows_file =
		g_strcmp0(all[0].file, all[count - 1].file) != 0 || (shows_scope && !all[0].scope);
	const char *scope = shows_scope ? all[0].scope : NULL;
	for (size_t i = 0; i < count; i++) {
		struct profile_function *function = all[i].function;
		const char *file = shows_file ? all[i].file : NULL;
		if (!scope && !file)
			continue;
		function->plain_name = function->name;
		const struct profile_function *before = i ? all[i - 1].function : NULL;
		if (before && g_strcmp0(all[i - 1].file, all[i].file) == 0 &&
		    strcmp(before->plain_name, function->name) == 0) {
			function->name = before->name;
		} else {
			g_autofree char *tagged = name_with_tag(function->name, scope, file);
			function->name = arena_strdup(names, tagged);
		}
	}
}

static int compare_by_module(const void *left, const void *right)
{
	const struct profile_function *const *a = left, *const *b = right;
	return COMPARE((uintptr_t)(*a)->module, (uintptr_t)(*b)->module);
}

void sort_by_module(struct profile_function **functions, size_t count)
{
	qsort(functions, count, sizeof(*functions), compare_by_module);
}

// Between builds, a function may become static or lose its debug data. So unless one build has two,
// it takes debug data on each to show that they differ.
static bool may_differ(struct profile_function **functions, size_t count)
{
	bool all_are_placed = true;
	for (size_t i = 0; i < count; i++) {
		const struct declaration *own = functions[i]->declaration;
		if (i && functions[i]->module == functions[i - 1]->module &&
		    declaration_compare(own, functions[i - 1]->declaration) != 0)
			return true;
		all_are_placed &= own->scope || (own->file && own->file[0] == '/');
	}
	return all_are_placed;
}

void tag_namesakes(struct profile_function **functions, size_t count, struct arena *names)
{
	if (!may_differ(functions, count))
		return;
	g_autofree struct namesake *all = g_new(struct namesake, count);
	for (size_t i = 0; i < count; i++) {
		const struct declaration *declaration = functions[i]->declaration;
		const char *path = declaration->file;
		all[i] = (struct namesake){ functions[i], declaration->scope, path,
					    path ? basename(path) : NULL };
	}
	g_autoptr(GHashTable) endings = telling_paths(all, count);
	for (size_t i = 0; i < count; i++)
		all[i].file = all[i].path ? longest_ending(all[i].path, endings) : NULL;

	qsort(all, count, sizeof(*all), compare_tags);
	bool shows_scope = g_strcmp0(all[0].scope, all[count - 1].scope) != 0;
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1;
		     end < count && g_strcmp0(all[end].scope, all[first].scope) == 0;)
			end++;
		rename_all(all + first, end - first, shows_scope, names);
	}
}
