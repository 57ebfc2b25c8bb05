#include "symcache/search.h"

#include <stdlib.h>
#include <unistd.h>

#define DELETED_SUFFIX " (deleted)"

const char *locate_root(const struct symcache_options *options)
{
	return options->symfs ? options->symfs : "";
}

char **locate_debug_dirs(const struct symcache_options *options)
{
	g_autoptr(GStrvBuilder) dirs = g_strv_builder_new();
	if (options->debug_dirs)
		g_strv_builder_addv(dirs, (const char **)options->debug_dirs);
	if (options->symfs) {
		g_autofree char *rooted = g_strconcat(options->symfs, SYSTEM_DEBUG_DIR, NULL);
		g_strv_builder_add(dirs, rooted);
	}
	g_strv_builder_add(dirs, SYSTEM_DEBUG_DIR);
	return g_strv_builder_end(dirs);
}

char *path_by_build_id(const char *dir, const struct build_id *id, const char *suffix)
{
	char hex[BUILD_ID_TEXT_SIZE];
	build_id_format(id, hex);
	return g_strdup_printf("%s/.build-id/%.2s/%s%s", dir, hex, hex + 2, suffix);
}

static char *find_in_cache(const char *cache_dir, const struct build_id *id, const char *name)
{
	g_autofree char *entry = path_by_build_id(cache_dir, id, "");
	if (g_file_test(entry, G_FILE_TEST_IS_REGULAR)) // Before Linux 4.8 it was the file itself.
		return TAKE(entry);
	g_autofree char *path = g_strconcat(entry, "/", name, NULL);
	return access(path, R_OK) ? NULL : TAKE(path);
}

char *locate_cached(const struct symcache_options *options, const struct build_id *id,
		    const char *name)
{
	if (!id->size)
		return NULL;
	if (options->buildid_dir)
		return find_in_cache(options->buildid_dir, id, name);
	const char *parents[] = { options->symfs, getenv("HOME") };
	char *path = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(parents) && !path; i++) {
		g_autofree char *dir = parents[i] ? g_strconcat(parents[i], "/.debug", NULL) : NULL;
		path = dir ? find_in_cache(dir, id, name) : NULL;
	}
	return path;
}

void search_refuse(struct search *search, const struct elf_file *file)
{
	if (!search->refused.path)
		search->refused =
			(struct module_file){ FILE_OF_OTHER_BUILD, g_intern_string(file->path),
					      file->build_id };
}

void search_try(struct search *search, const char *format, ...)
{
	if (search->found)
		return;
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *path = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	SCOPED(elf_file_close)
	struct elf_file *file =
		search->may_be_packed ? elf_file_open_packed(path) : elf_file_open(path);
	if (!file || (search->wants_code && file->lacks_code))
		return;
	if (!search->wanted.size || build_id_matches(&search->wanted, &file->build_id))
		search->found = TAKE(file);
	else
		search_refuse(search, file);
}

struct module_file search_conclude(const struct search *search, const char *name)
{
	if (search->found)
		return (struct module_file){ FILE_USED, search->found->path,
					     search->found->build_id };
	if (search->refused.path) {
		problems_add(&search->context->problems,
			     search->wanted.size ? PROBLEM_BUILD_ID_DIFFERS : PROBLEM_FILE_CHANGED,
			     name);
		return search->refused;
	}
	problems_add(&search->context->problems, PROBLEM_FILE_MISSING, name);
	return (struct module_file){ .state = FILE_MISSING };
}

void search_debug_dirs(struct search *search, const char *suffix)
{
	g_auto(GStrv) dirs = locate_debug_dirs(&search->context->options);
	for (char **dir = dirs; *dir && search->wanted.size; dir++) {
		g_autofree char *path = path_by_build_id(*dir, &search->wanted, suffix);
		search_try(search, "%s", path);
	}
}

void search_by_build_id(struct search *search, const char *cached_name)
{
	if (search->found)
		return;
	g_autofree char *cached =
		locate_cached(&search->context->options, &search->wanted, cached_name);
	if (cached)
		search_try(search, "%s", cached);
	search_debug_dirs(search, "");
}

void search_servers(struct search *search, enum fetched_file kind)
{
	if (search->found)
		return;
	g_autofree char *path = debuginfod_fetch(&search->context->problems, kind, &search->wanted);
	if (path)
		search_try(search, "%s", path);
}

char *path_before_deletion(const char *path)
{
	bool is_deleted = g_str_has_suffix(path, DELETED_SUFFIX);
	return g_strndup(path, strlen(path) - (is_deleted ? strlen(DELETED_SUFFIX) : 0));
}
