#include "symcache/locate.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

#include "symcache/files.h"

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

	SCOPED(elf_file_close)
	struct elf_file *file =
		search->may_be_packed ? elf_file_open_packed(path) : elf_file_open(path);
	if (!file || (search->wants_code && file->lacks_code))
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

void search_servers(struct search *search, enum fetched_file kind)
{
	if (search->found)
		return;
	g_autofree char *path = debuginfod_fetch(&search->context->problems, kind, &search->wanted);
	if (path)
		search_try(search, "%s", path);
}

static char *path_before_deletion(const char *path)
{
	bool is_deleted = g_str_has_suffix(path, DELETED_SUFFIX);
	return g_strndup(path, strlen(path) - (is_deleted ? strlen(DELETED_SUFFIX) : 0));
}

static int64_t nanoseconds(struct timespec time)
{
	return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static bool is_x86(uint16_t machine)
{
	return machine == EM_X86_64 || machine == EM_386;
}

// Overlay file systems put bits of their own above the real number.
static bool has_other_inode(const struct elf_file *file, const struct module *module)
{
	return module->inode && (uint32_t)module->inode != (uint32_t)file->status.st_ino;
}

// A linker's new file often gets the old one's inode, so times say more.
static bool cannot_be_recorded_file(const struct elf_file *file, const struct module *module)
{
	if (module->in_guest ||
	    (module->elf_machine && is_x86(module->elf_machine) != is_x86(file->machine)))
		return true;
	struct timespec changed =
		has_other_inode(file, module) ? file->status.st_ctim : file->status.st_mtim;
	return module->recorded_by_ns && nanoseconds(changed) > module->recorded_by_ns;
}

static void search_without_build_id(struct search *search, const struct module *module)
{
	const char *root = search->context->options.symfs;
	if (root) { // The user vouches for its files.
		g_autofree char *path = path_before_deletion(module->path);
		search_try(search, "%s/%s", root, path + (path[0] == '/'));
		return;
	}
	search_try(search, "%s", module->path);
	if (search->found && cannot_be_recorded_file(search->found, module)) {
		refuse(search, search->found);
		elf_file_close(TAKE(search->found));
	} else if (search->found && has_other_inode(search->found, module)) {
		problems_add(&search->context->problems, PROBLEM_FILE_UNVERIFIED, module->path);
	}
}

static void search_containers(struct search *search, const char *path)
{
	if (search->found || path[0] != '/')
		return;
	for (const char *const *root = containers_roots(&search->context->containers); *root;
	     root++)
		search_try(search, "%s%s", *root, path);
}

void locate_binary(struct search *search, const struct module *module)
{
	search->wants_code = module->kind == MODULE_FILE;
	search->may_be_packed = module->kind == MODULE_KERNEL_MODULE;
	if (!search->wanted.size) {
		search_without_build_id(search, module);
		return;
	}
	const char *root = search->context->options.symfs;
	g_autofree char *path = path_before_deletion(module->path);
	g_autofree char *name = g_path_get_basename(path);
	if (root) {
		search_try(search, "%s/%s", root, path + (path[0] == '/'));
		search_try(search, "%s/%s", root, name);
	}
	search_try(search, "%s", path);
	search_by_build_id(search, "elf");
	search_containers(search, path);
	search_servers(search, FETCH_BINARY);
}

char *locate_perf_map(const struct symcache_options *options, int32_t pid, size_t *size)
{
	struct paths list = { 0 };
	if (options->symfs)
		paths_add(&list, "%s/tmp/perf-%d.map", options->symfs, pid);
	paths_add(&list, "/tmp/perf-%d.map", pid);
	*VECTOR_PUSH(&list.list) = container_perf_map_path(pid);
	g_auto(GStrv) paths = paths_finish(&list);
	char *text = NULL;
	for (char **path = paths; *path && !text; path++)
		text = read_regular_file(*path, size);
	return text;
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
	if (binary->path && g_str_has_prefix(binary->path, "/proc/") &&
	    g_str_has_suffix(binary->path, path)) {
		int root_size = (int)(strlen(binary->path) - strlen(path));
		g_autofree char *in_container =
			g_strdup_printf("%.*s" SYSTEM_DEBUG_DIR, root_size, binary->path);
		add_debug_dir_paths(&paths, in_container, path, binary);
	}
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

static void consider_debug_file(const char *path, const struct elf_file *binary,
				struct elf_file **best)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_open(path);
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
	g_auto(GStrv) paths = debug_file_paths(&context->options, module, binary);
	struct elf_file *best = NULL;
	for (char **path = paths; *path && !has_dwarf(best); path++)
		consider_debug_file(*path, binary, &best);
	g_autofree char *fetched =
		has_dwarf(best)
			? NULL
			: debuginfod_fetch(&context->problems, FETCH_DEBUG_FILE, &binary->build_id);
	if (fetched)
		consider_debug_file(fetched, binary, &best);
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
	g_auto(GStrv) dirs = debug_dirs(&search->context->options);
	for (char **dir = dirs; *dir && g_str_has_prefix(link, SYSTEM_DEBUG_DIR "/"); dir++)
		search_try(search, "%s%s", *dir, link + strlen(SYSTEM_DEBUG_DIR));
	search_servers(search, FETCH_DEBUG_FILE);
}
