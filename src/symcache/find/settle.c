#include "symcache/find/settle.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "symcache/find/locate.h"
#include "symcache/find/perf_map.h"

#define BEFORE_ALL_FILES_NS 1

static bool has_listed_id(struct symcache_context *context, const struct module *module,
			  const char *path, struct file_facts *facts)
{
	SCOPED(elf_file_close)
	struct elf_file *file = path ? search_open(context, module, path, facts) : NULL;
	return file && build_id_matches(&module->build_id, &file->build_id);
}

// perf's cache keeps a hard link, which still tells of the file that had the path when the
// recording ended. A copy is no older than its folder.
static bool was_linked_at_end(const struct module *module, const char *cached,
			      const struct file_facts *file)
{
	g_autofree char *real_path = realpath(cached, NULL);
	if (!real_path)
		return false;
	g_autofree char *folder = g_path_get_dirname(real_path);
	g_autofree char *parent = g_path_get_dirname(folder);
	int fd = g_str_has_suffix(parent, module->path) ? open(folder, O_PATH | O_CLOEXEC) : -1;
	if (fd < 0)
		return false;
	struct file_facts made;
	bool is_known = file_facts_read(fd, &(struct file_evidence){ 0 }, &made);
	close(fd);
	return is_known && file->written_ns < made.born_ns &&
	       made.born_ns > module->evidence.mapped_by_ns &&
	       made.born_ns <= module->evidence.id_read_by_ns;
}

// The very file that ran is under --symfs, and has another id.
static bool is_disproved_by_root(struct symcache_context *context, const struct module *module)
{
	if (!context->options.symfs)
		return false;
	g_autofree char *path = g_strconcat(context->options.symfs, module->path, NULL);
	struct file_facts facts;
	SCOPED(elf_file_close) struct elf_file *file = search_open(context, module, path, &facts);
	return file && !build_id_matches(&module->build_id, &file->build_id) &&
	       file_has_recorded_inode(&module->evidence, &facts) &&
	       file_judge(&module->evidence, &facts) == VERDICT_SAME;
}

static bool listed_id_is_void(struct symcache_context *context, const struct module *module)
{
	const struct file_evidence *evidence = &module->evidence;
	if (evidence->is_overwritten)
		return true;
	struct file_facts at_path = { 0 }, in_cache = { 0 };
	bool is_at_path = has_listed_id(context, module, module->path, &at_path);
	bool has_inode = file_has_recorded_inode(evidence, &at_path);
	if (is_at_path && has_inode)
		return file_gave_wrong_id(evidence, &at_path);
	g_autofree char *cached = locate_cached(&context->options, &module->build_id, "elf");
	bool is_cached = has_listed_id(context, module, cached, &in_cache);
	// If it is the last link, its ctime is only when the other went, after perf had made this
	// one.
	in_cache.has_one_link = false;
	if (is_cached && (file_has_recorded_inode(evidence, &in_cache) ||
			  was_linked_at_end(module, cached, &in_cache)))
		return file_gave_wrong_id(evidence, &in_cache);
	if (is_at_path)
		return file_gave_wrong_id(evidence, &at_path);
	return !has_inode && is_disproved_by_root(context, module);
}

static void settle_by_search(struct symcache_context *context, struct module *module)
{
	struct search search = { .context = context };
	locate_binary(&search, module);
	SCOPED(elf_file_close) struct elf_file *file = search.found;
	if (file && file->build_id.size && module->evidence.inode) {
		module->build_id = file->build_id;
		return;
	}
	// What stays of the evidence admits that file as it is now, or none.
	module->is_settled = true;
	module->verdict = file ? search.verdict : search.refused.verdict;
	module->evidence = (struct file_evidence){
		.inode = file ? file->status.st_ino : module->evidence.inode,
		.mapped_by_ns = file ? nanoseconds_of(file->status.st_ctim) : BEFORE_ALL_FILES_NS,
	};
}

struct module module_settle(struct symcache_context *context, const struct module *recorded)
{
	if (recorded->kind == MODULE_ANONYMOUS)
		return perf_map_settle(context, recorded);
	struct module module = *recorded;
	if (module.build_id.size && listed_id_is_void(context, recorded))
		module.build_id = (struct build_id){ 0 };
	if (!module.build_id.size)
		settle_by_search(context, &module);
	if (module.build_id.size)
		module.evidence = (struct file_evidence){ 0 };
	return module;
}
