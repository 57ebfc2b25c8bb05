#include "symcache/locate.h"

#include "symcache/files.h"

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
	return module->recorded_by_ns && nanoseconds_of(changed) > module->recorded_by_ns;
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
		search_refuse(search, search->found);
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
	g_autofree char *plain = g_strdup_printf("/tmp/perf-%d.map", pid);
	g_autofree char *rooted = options->symfs ? g_strconcat(options->symfs, plain, NULL) : NULL;
	g_autofree char *contained = container_perf_map_path(pid);
	const char *paths[] = { rooted, plain, contained };
	char *text = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(paths) && !text; i++)
		text = paths[i] ? read_regular_file(paths[i], size) : NULL;
	return text;
}
