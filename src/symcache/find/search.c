#include "symcache/find/search.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "arch/arch.h"
#include "base/files/consulted_files.h"
#include "base/files/path_in_root.h"
#include "base/lasting_text.h"
#include "symcache/common/files.h"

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
	struct build_id recorded = build_id_as_recorded(id);
	g_autofree char *entry = path_by_build_id(cache_dir, &recorded, "");
	if (g_file_test(entry, G_FILE_TEST_IS_REGULAR)) // Before Linux 4.8 it was the file itself.
		return TAKE(entry);
	g_autofree char *path = g_strconcat(entry, "/", name, NULL);
	consulted_files_add(path);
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

// A link that leads nowhere inside the root is the user's own, to a file outside.
static char *resolve(const char *root, const char *path)
{
	size_t size = root ? strlen(root) : 0;
	bool is_inside =
		size && !strncmp(path, root, size) && (path[size] == '/' || root[size - 1] == '/');
	return (is_inside ? path_in_root(root, path + size) : NULL) ?: g_strdup(path);
}

enum cached_as {
	CACHED_AS_NONE,
	CACHED_AS_ITSELF,
	CACHED_AS_OTHER_BUILD,
};

static bool is_link_to(const char *path, const struct elf_file *file)
{
	struct stat status;
	return stat(path, &status) == 0 && status.st_ino == file->status.st_ino &&
	       status.st_dev == file->status.st_dev;
}

// perf's cache has a hard link for each build that it saw at a path.
static enum cached_as find_cached_link(const struct symcache_options *options, const char *path,
				       const struct elf_file *file)
{
	g_autofree char *folder =
		options->buildid_dir ? g_strconcat(options->buildid_dir, path, NULL)
				     : g_strconcat(getenv("HOME") ?: "", "/.debug", path, NULL);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	char own_id[BUILD_ID_TEXT_SIZE];
	build_id_format(&file->build_id, own_id);
	enum cached_as found = CACHED_AS_NONE;
	for (const char *id; listing && (id = g_dir_read_name(listing));) {
		g_autofree char *link = g_build_filename(folder, id, "elf", NULL);
		g_autofree char *aside = g_strconcat(link, SET_ASIDE, NULL);
		if (!is_link_to(link, file) && !is_link_to(aside, file))
			continue;
		if (file->build_id.size && !strncmp(id, own_id, MIN(strlen(id), strlen(own_id))))
			return CACHED_AS_ITSELF;
		found = CACHED_AS_OTHER_BUILD;
	}
	return found;
}

// For a file with several links, whose ctime may have moved only because it got one.
static bool was_overwritten(const struct symcache_options *options, const struct module *module,
			    const struct elf_file *file, const struct file_facts *facts)
{
	const struct file_evidence *evidence = &module->evidence;
	if (!evidence->mapped_by_ns || facts->has_one_link ||
	    facts->changed_ns <= evidence->mapped_by_ns)
		return false;
	enum cached_as cached = find_cached_link(options, module->path, file);
	if (cached != CACHED_AS_NONE)
		return cached == CACHED_AS_OTHER_BUILD;
	// The perf that listed its id may have linked it into another user's cache.
	bool may_be_cached =
		evidence->id_read_by_ns && facts->changed_ns <= evidence->id_read_by_ns;
	bool was_copied_up = facts->is_on_overlay &&
			     (!facts->born_ns || facts->born_ns > evidence->mapped_by_ns);
	return !may_be_cached && !was_copied_up && !facts->is_packaged;
}

struct elf_file *search_open(const struct symcache_context *context, const struct module *module,
			     const char *path, struct file_facts *facts)
{
	g_autofree char *resolved = resolve(context->options.symfs, path);
	struct elf_file *file = elf_file_open_with_descriptor(
		resolved, module && module->kind == MODULE_KERNEL_MODULE);
	if (!file)
		return NULL;
	if (module) {
		const struct file_evidence *evidence = &module->evidence;
		*facts = (struct file_facts){ 0 };
		file_facts_read(file->fd, evidence, facts);
		facts->is_packaged = path_is_packaged(module->path);
		facts->was_overwritten = was_overwritten(&context->options, module, file, facts);
	}
	elf_file_drop_descriptor(file);
	return file;
}

static enum file_verdict judge(const struct search *search, const struct elf_file *file,
			       struct file_facts *facts)
{
	const struct module *module = search->module;
	if (search->wanted.size || !module)
		return !search->wanted.size || build_id_matches(&search->wanted, &file->build_id)
			       ? VERDICT_SAME
			       : VERDICT_OTHER_BUILD_ID;
	const struct file_evidence *evidence = &module->evidence;
	if (module->elf_machine && !arch_machines_are_related(module->elf_machine, file->machine))
		return VERDICT_OTHER_CPU;
	facts->is_vouched_for = search->trust == TRUST_USER || search->trust == TRUST_USER_IF_FITS;
	if (module->in_guest && !facts->is_vouched_for)
		return VERDICT_OTHER_HOST;
	if ((search->trust == TRUST_INODE && !file_has_recorded_inode(evidence, facts)) ||
	    (search->trust == TRUST_USER_IF_FITS && evidence->inode && evidence->size &&
	     !elf_file_holds_mapping(file, evidence->offset, evidence->size)))
		return VERDICT_OTHER_FILE;
	return file_judge(evidence, facts);
}

static void refuse(struct search *search, struct module_file file)
{
	// Others' files are no news: most processes have a libc.so.6.
	if (search->refused.path || search->trust == TRUST_INODE)
		return;
	search->refused = file;
	search->refused.path = lasting_text(file.path);
}

void search_try(struct search *search, const char *format, ...)
{
	if (search->found)
		return;
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *path = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	struct file_facts facts;
	SCOPED(elf_file_close)
	struct elf_file *file = search_open(search->context, search->module, path, &facts);
	if (!file && !error_means_missing(errno))
		refuse(search, (struct module_file){ FILE_MISSING, path, .error = errno });
	if (!file || (search->module && search->module->kind == MODULE_FILE && file->lacks_code))
		return;
	search->verdict = judge(search, file, &facts);
	if (search->verdict == VERDICT_SAME)
		search->found = TAKE(file);
	else
		refuse(search, (struct module_file){ FILE_OF_OTHER_BUILD, path, file->build_id,
						     .verdict = search->verdict });
}

struct module_file search_conclude(const struct search *search, const char *name)
{
	static const enum problem problem_of[] = {
		[VERDICT_OTHER_BUILD_ID] = PROBLEM_BUILD_ID_DIFFERS,
		[VERDICT_OTHER_CPU] = PROBLEM_OTHER_CPU,
		[VERDICT_OTHER_FILE] = PROBLEM_OTHER_FILE,
		[VERDICT_OTHER_HOST] = PROBLEM_OTHER_HOST,
		[VERDICT_CHANGED] = PROBLEM_FILE_CHANGED,
		[VERDICT_BEFORE_PROCESS] = PROBLEM_FILE_CHANGED,
	};
	struct problems *problems = &search->context->problems;
	const struct module_file *refused = &search->refused;
	if (search->found)
		return (struct module_file){ .state = FILE_USED,
					     .path = search->found->path,
					     .build_id = search->found->build_id };
	if (refused->error)
		problems_add_unreadable(problems, refused->path, refused->error);
	else
		problems_add(problems,
			     refused->path ? problem_of[refused->verdict] : PROBLEM_FILE_MISSING,
			     name);
	return refused->path ? *refused : (struct module_file){ .state = FILE_MISSING };
}

// A recording may have only the start of the id.
static void try_longer_ids(struct search *search, const char *path, const char *suffix)
{
	g_autofree char *folder = g_path_get_dirname(path), *start = g_path_get_basename(path);
	consulted_files_add(folder);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	size_t size = strlen(start) - strlen(suffix);
	for (const char *name; listing && (name = g_dir_read_name(listing));)
		if (!strncmp(name, start, size) && strcmp(name, start) != 0 &&
		    !strcmp(strchrnul(name, '.'), suffix))
			search_try(search, "%s/%s", folder, name);
}

void search_debug_dirs(struct search *search, const char *suffix)
{
	g_auto(GStrv) dirs = locate_debug_dirs(&search->context->options);
	for (char **dir = dirs; *dir && search->wanted.size; dir++) {
		g_autofree char *path = path_by_build_id(*dir, &search->wanted, suffix);
		search_try(search, "%s", path);
		if (!search->found && search->wanted.size == BUILD_ID_RECORDED_BYTES)
			try_longer_ids(search, path, suffix);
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
	g_autofree char *path = debuginfod_fetch(search->context, kind, &search->wanted);
	if (path)
		search_try(search, "%s", path);
}
