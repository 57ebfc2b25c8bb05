#include "symcache/locate.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define DELETED_SUFFIX " (deleted)"

// NULL-ended once complete, so that g_strfreev() frees it.
struct paths {
	VECTOR(char *) list;
};

G_GNUC_PRINTF(2, 3) static void paths_add(struct paths *paths, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	*VECTOR_PUSH(&paths->list) = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

static char **paths_finish(struct paths *paths)
{
	*VECTOR_PUSH(&paths->list) = NULL;
	return paths->list.items;
}

const char *locate_root(const struct symcache_options *options)
{
	return options->symfs ? options->symfs : "";
}

static char **debug_dirs(const struct symcache_options *options)
{
	struct paths dirs = { 0 };
	for (const char *const *dir = options->debug_dirs; dir && *dir; dir++)
		paths_add(&dirs, "%s", *dir);
	if (options->symfs)
		paths_add(&dirs, "%s" SYSTEM_DEBUG_DIR, options->symfs);
	paths_add(&dirs, SYSTEM_DEBUG_DIR);
	return paths_finish(&dirs);
}

static char *path_by_build_id(const char *dir, const struct build_id *id, const char *suffix)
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

static void refuse(struct search *search, const struct elf_file *file)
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

	SCOPED(elf_file_close) struct elf_file *file = elf_file_open(path);
	if (!file)
		return;
	if (!search->wanted.size || build_id_matches(&search->wanted, &file->build_id))
		search->found = TAKE(file);
	else
		refuse(search, file);
}

struct module_file search_conclude(const struct search *search, const char *name)
{
	if (search->found)
		return (struct module_file){ FILE_USED, search->found->path,
					     search->found->build_id };
	if (search->refused.path) {
		problems_add(&search->context->problems, PROBLEM_BUILD_ID_DIFFERS, name);
		return search->refused;
	}
	problems_add(&search->context->problems, PROBLEM_FILE_MISSING, name);
	return (struct module_file){ .state = FILE_MISSING };
}

static void search_debug_dirs(struct search *search, const char *suffix)
{
	g_auto(GStrv) dirs = debug_dirs(&search->context->options);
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

static char *path_before_deletion(const char *path)
{
	bool is_deleted = g_str_has_suffix(path, DELETED_SUFFIX);
	return g_strndup(path, strlen(path) - (is_deleted ? strlen(DELETED_SUFFIX) : 0));
}

void locate_binary(struct search *search, const struct module *module)
{
	const char *root = locate_root(&search->context->options);
	search_try(search, "%s%s%s", root, *root && module->path[0] != '/' ? "/" : "",
		   module->path);
	// Anywhere else, only the build id can tell that a file is the recorded one.
	if (search->found || !search->wanted.size)
		return;
	g_autofree char *path = path_before_deletion(module->path);
	search_try(search, "%s%s", root, path);
	search_by_build_id(search, "elf");
	if (*root) {
		g_autofree char *name = g_path_get_basename(path);
		search_try(search, "%s/%s", root, name);
		search_try(search, "%s", path);
	}
}

static void add_debuglink_paths(struct paths *paths, const char *dir, const char *link)
{
	paths_add(paths, "%s/%s", dir, link);
	paths_add(paths, "%s/.debug/%s", dir, link);
}

static void add_debug_dir_paths(struct paths *paths, const char *debug_dir, const char *path,
				const struct elf_file *binary)
{
	g_autofree char *dir = g_path_get_dirname(path), *name = g_path_get_basename(path);
	if (binary->build_id.size)
		*VECTOR_PUSH(&paths->list) =
			path_by_build_id(debug_dir, &binary->build_id, ".debug");
	if (binary->debuglink) {
		paths_add(paths, "%s%s/%s", debug_dir, dir, binary->debuglink);
		paths_add(paths, "%s/%s", debug_dir, binary->debuglink);
	}
	paths_add(paths, "%s%s.debug", debug_dir, path);
	paths_add(paths, "%s%s", debug_dir, path);
	if (g_str_has_prefix(path, "/usr/")) // Packages from before /lib moved into /usr.
		paths_add(paths, "%s%s", debug_dir, path + strlen("/usr"));
	paths_add(paths, "%s/%s.debug", debug_dir, name);
	paths_add(paths, "%s/%s", debug_dir, name);
}

static char **debug_file_paths(const struct symcache_options *options, const struct module *module,
			       const struct elf_file *binary)
{
	g_autofree char *path = path_before_deletion(module->path);
	g_autofree char *rooted = g_strconcat(locate_root(options), path, NULL);
	g_autofree char *dir = g_path_get_dirname(rooted), *name = g_path_get_basename(path);
	struct paths paths = { 0 };
	if (binary->debuglink)
		add_debuglink_paths(&paths, dir, binary->debuglink);
	if (binary->debuglink && binary->path && strcmp(binary->path, rooted) != 0) {
		g_autofree char *found_dir = g_path_get_dirname(binary->path);
		add_debuglink_paths(&paths, found_dir, binary->debuglink);
	}
	g_auto(GStrv) dirs = debug_dirs(options);
	for (char **debug_dir = dirs; *debug_dir; debug_dir++)
		add_debug_dir_paths(&paths, *debug_dir, path, binary);
	paths_add(&paths, "%s.debug", rooted);
	paths_add(&paths, "%s/.debug/%s", dir, name);

	// The cached binary helps if the installed one was stripped after the recording.
	static const char *const cached_names[] = { "debug", "elf" };
	for (size_t i = 0; i < G_N_ELEMENTS(cached_names); i++) {
		char *cached = locate_cached(options, &binary->build_id, cached_names[i]);
		if (cached)
			*VECTOR_PUSH(&paths.list) = cached;
	}
	return paths_finish(&paths);
}

static bool belongs_to(const struct elf_file *file, const struct elf_file *binary)
{
	if (binary->build_id.size)
		return build_id_matches(&binary->build_id, &file->build_id);
	return binary->debuglink &&
	       binary->debuglink_crc ==
		       libdeflate_crc32(0, file->contents.data, file->contents.size);
}

static int usefulness(const struct elf_file *file)
{
	return 4 * file->has_debug_info + 2 * file->has_symtab + file->has_debug_frame;
}

struct elf_file *locate_debug_file(const struct symcache_options *options,
				   const struct module *module, const struct elf_file *binary)
{
	if (binary->has_debug_info && binary->has_symtab)
		return NULL;
	g_auto(GStrv) paths = debug_file_paths(options, module, binary);
	struct elf_file *best = NULL;
	for (char **path = paths; *path && !(best && best->has_debug_info); path++) {
		SCOPED(elf_file_close) struct elf_file *file = elf_file_open(*path);
		if (!file || elf_file_is_same(file, binary) ||
		    usefulness(file) <= (best ? usefulness(best) : 0) || !belongs_to(file, binary))
			continue;
		elf_file_close(best);
		best = TAKE(file);
	}
	return best;
}

void locate_dwz_file(struct search *search, const struct elf_file *debug_file, const char *link)
{
	if (link[0] == '/') {
		search_try(search, "%s%s", locate_root(&search->context->options), link);
	} else if (debug_file->path) {
		// The link is relative to the real file, not to its name under .build-id.
		char real_path[PATH_MAX];
		g_autofree char *dir = g_path_get_dirname(
			realpath(debug_file->path, real_path) ? real_path : debug_file->path);
		search_try(search, "%s/%s", dir, link);
	}
	search_debug_dirs(search, ".debug");
	if (!g_str_has_prefix(link, SYSTEM_DEBUG_DIR "/"))
		return;
	g_auto(GStrv) dirs = debug_dirs(&search->context->options);
	for (char **dir = dirs; *dir; dir++)
		search_try(search, "%s%s", *dir, link + strlen(SYSTEM_DEBUG_DIR));
}
