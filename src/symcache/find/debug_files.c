#include "symcache/find/debug_files.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

#include "symcache/common/files.h"

#define ADD_PATH(paths, ...) g_ptr_array_add(paths, g_strdup_printf(__VA_ARGS__))

static void add_debuglink_paths(GPtrArray *paths, const char *dir, const char *link)
{
	ADD_PATH(paths, "%s/%s", dir, link);
	ADD_PATH(paths, "%s/.debug/%s", dir, link);
}

static void add_debug_dir_paths(GPtrArray *paths, const char *debug_dir, const char *path,
				const struct elf_file *binary)
{
	g_autofree char *dir = g_path_get_dirname(path), *name = g_path_get_basename(path);
	if (binary->build_id.size)
		g_ptr_array_add(paths, path_by_build_id(debug_dir, &binary->build_id, ".debug"));
	if (binary->debuglink) {
		ADD_PATH(paths, "%s%s/%s", debug_dir, dir, binary->debuglink);
		ADD_PATH(paths, "%s/%s", debug_dir, binary->debuglink);
	}
	ADD_PATH(paths, "%s%s.debug", debug_dir, path);
	ADD_PATH(paths, "%s%s", debug_dir, path);
	if (g_str_has_prefix(path, "/usr/")) // Packages from before /lib moved into /usr.
		ADD_PATH(paths, "%s%s", debug_dir, path + strlen("/usr"));
	ADD_PATH(paths, "%s/%s.debug", debug_dir, name);
	ADD_PATH(paths, "%s/%s", debug_dir, name);
}

static GPtrArray *debug_file_paths(const struct symcache_options *options,
				   const struct module *module, const struct elf_file *binary)
{
	g_autofree char *path = path_before_deletion(module->path);
	g_autofree char *rooted = g_strconcat(locate_root(options), path, NULL);
	g_autofree char *dir = g_path_get_dirname(rooted), *name = g_path_get_basename(path);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	if (binary->debuglink)
		add_debuglink_paths(paths, dir, binary->debuglink);
	if (binary->debuglink && binary->path && strcmp(binary->path, rooted) != 0) {
		g_autofree char *found_dir = g_path_get_dirname(binary->path);
		add_debuglink_paths(paths, found_dir, binary->debuglink);
	}
	g_auto(GStrv) dirs = locate_debug_dirs(options);
	for (char **debug_dir = dirs; *debug_dir; debug_dir++)
		add_debug_dir_paths(paths, *debug_dir, path, binary);
	if (binary->path && g_str_has_prefix(binary->path, "/proc/") &&
	    g_str_has_suffix(binary->path, path)) {
		int root_size = (int)(strlen(binary->path) - strlen(path));
		g_autofree char *in_container =
			g_strdup_printf("%.*s" SYSTEM_DEBUG_DIR, root_size, binary->path);
		add_debug_dir_paths(paths, in_container, path, binary);
	}
	ADD_PATH(paths, "%s.debug", rooted);
	ADD_PATH(paths, "%s/.debug/%s", dir, name);

	// The cached binary helps if the installed one was stripped after the recording.
	static const char *const cached_names[] = { "debug", "elf" };
	for (size_t i = 0; i < G_N_ELEMENTS(cached_names); i++) {
		char *cached = locate_cached(options, &binary->build_id, cached_names[i]);
		if (cached)
			g_ptr_array_add(paths, cached);
	}
	return paths;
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

static void consider_debug_file(struct symcache_context *context, const char *path,
				const struct elf_file *binary, struct elf_file **best)
{
	SCOPED(elf_file_close) struct elf_file *file = search_open(context, NULL, path, NULL);
	int error = errno;
	if (!file && !error_means_missing(error) && !access(path, F_OK))
		problems_add_unreadable(&context->problems, path, error);
	if (!file || elf_file_is_same(file, binary) ||
	    usefulness(file) <= (*best ? usefulness(*best) : 0) || !belongs_to(file, binary))
		return;
	elf_file_close(*best);
	*best = TAKE(file);
}

static bool has_dwarf(const struct elf_file *file)
{
	return file && file->has_debug_info;
}

struct elf_file *locate_debug_file(struct symcache_context *context, const struct module *module,
				   const struct elf_file *binary)
{
	if (binary->has_debug_info && binary->has_symtab)
		return NULL;
	g_autoptr(GPtrArray) paths = debug_file_paths(&context->options, module, binary);
	struct elf_file *best = NULL;
	for (unsigned i = 0; i < paths->len && !has_dwarf(best); i++)
		consider_debug_file(context, paths->pdata[i], binary, &best);
	g_autofree char *fetched =
		has_dwarf(best) ? NULL
				: debuginfod_fetch(context, FETCH_DEBUG_FILE, &binary->build_id);
	if (fetched)
		consider_debug_file(context, fetched, binary, &best);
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
	g_auto(GStrv) dirs = locate_debug_dirs(&search->context->options);
	for (char **dir = dirs; *dir && g_str_has_prefix(link, SYSTEM_DEBUG_DIR "/"); dir++)
		search_try(search, "%s%s", *dir, link + strlen(SYSTEM_DEBUG_DIR));
	search_servers(search, FETCH_DEBUG_FILE);
}
