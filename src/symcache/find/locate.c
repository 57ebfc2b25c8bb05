#include "symcache/find/locate.h"

#include "symcache/common/files.h"
#include "symcache/find/cache_writer.h"
#include "symcache/find/held_files.h"

static void search_root(struct search *search, const char *path)
{
	const char *root = search->context->options.symfs;
	if (!root)
		return;
	search->trust = TRUST_USER;
	search_try(search, "%s/%s", root, path + (path[0] == '/'));
	// Files of several folders may have one name.
	g_autofree char *name = g_path_get_basename(path);
	search->trust = TRUST_USER_IF_FITS;
	search_try(search, "%s/%s", root, name);
}

static void search_processes(struct search *search, const char *path)
{
	if (search->found || path[0] != '/' || search->module->in_guest ||
	    (!search->wanted.size && !search->module->evidence.inode))
		return;
	struct symcache_context *context = search->context;
	search->trust = TRUST_INODE;
	struct held_files *held_files = context->options.held_files;
	g_autofree char *held = held_files ? held_files_find(held_files, search->module) : NULL;
	if (held)
		search_try(search, "%s", held);
	for (const char *const *root = containers_roots(&context->containers); *root; root++)
		search_try(search, "%s%s", *root, path);
	g_autoptr(GList) ways =
		search->found ? NULL : deleted_files_at(&context->deleted_files, path);
	for (const GList *way = ways; way; way = way->next)
		search_try(search, "%s", (const char *)way->data);
	search->trust = TRUST_EVIDENCE;
}

static bool ids_differ(const struct elf_file *a, const struct elf_file *b)
{
	return a->build_id.size && b->build_id.size &&
	       !build_id_matches(&a->build_id, &b->build_id);
}

// With --symfs, a file outside must prove itself. Then it outweighs another build inside, as when
// both the host and a container ran something under one path.
static void search_without_build_id(struct search *search, const char *path)
{
	search_root(search, path);
	SCOPED(elf_file_close) struct elf_file *given = TAKE(search->found);
	search->trust = search->context->options.symfs ? TRUST_INODE : TRUST_EVIDENCE;
	search_try(search, "%s", search->module->path);
	if (given && !(search->found && ids_differ(given, search->found))) {
		elf_file_close(search->found);
		search->found = TAKE(given);
		search->verdict = VERDICT_SAME;
	}
	search_processes(search, path);
}

void locate_binary(struct search *search, const struct module *module)
{
	g_autofree char *path = path_before_deletion(module->path);
	search->module = module;
	if (module->verdict != VERDICT_SAME) {
		search->refused = (struct module_file){ FILE_OF_OTHER_BUILD, module->path,
							.verdict = module->verdict };
	} else if (!search->wanted.size) {
		search_without_build_id(search, path);
	} else {
		search_root(search, path);
		search_try(search, "%s", path);
		search_by_build_id(search, "elf");
		search_processes(search, path);
		search_servers(search, FETCH_BINARY);
	}
	struct cache_writer *writer = search->context->options.cache_writer;
	if (writer && search->found && search->wanted.size)
		cache_writer_add(writer, module, search->found);
}
