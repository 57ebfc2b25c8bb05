#include "symcache/find/perf_map.h"

#include <errno.h>
#include <unistd.h>

#include "base/files/path_in_root.h"
#include "base/lasting_text.h"
#include "symcache/common/files.h"
#include "symcache/find/map_growth.h"
#include "symcache/symbols/text_symbols.h"

#define NO_FILES_INODE UINT64_MAX

struct map_search {
	const struct module *module;
	struct module_file file; // The one to use, or else the first that was turned down.
	uint64_t inode;
};

static void try_path(struct map_search *search, const char *path, bool is_vouched_for)
{
	if (search->file.state == FILE_USED)
		return;
	const struct module *module = search->module;
	struct module_file file = { .state = FILE_MISSING };
	struct file_facts facts = { 0 };
	int fd = open_regular_file(path);
	if (fd < 0 && error_means_missing(errno))
		return;
	if (fd < 0) {
		file.error = errno;
	} else {
		file_facts_read(fd, &module->evidence, &facts);
		close(fd);
		facts.is_vouched_for = is_vouched_for;
		bool is_settled = module->evidence.inode;
		if (is_settled && facts.inode != module->evidence.inode)
			return;
		file.verdict = is_settled ? module->verdict : file_judge(&module->evidence, &facts);
		file.state = file.verdict == VERDICT_SAME ? FILE_USED : FILE_OF_OTHER_BUILD;
	}
	if (file.state == FILE_USED || !search->file.path) {
		file.path = lasting_text(path);
		search->file = file;
		search->inode = facts.inode;
	}
}

static struct map_search search_for_map(const struct symcache_options *options,
					const struct module *module)
{
	struct map_search search = { .module = module, .file.state = FILE_MISSING };
	if (module->in_guest)
		return search;
	g_autofree char *plain = g_strdup_printf("/tmp/perf-%d.map", module->pid);
	if (options->symfs) {
		g_autofree char *rooted = path_in_root(options->symfs, plain)
						  ?: g_strconcat(options->symfs, plain, NULL);
		try_path(&search, rooted, true);
	}
	try_path(&search, plain, false);
	if (module->evidence.host != HOST_OTHER && !module->evidence.pid_reused_ns) {
		g_autofree char *contained = container_perf_map_path(module->pid);
		// We may not look into another user's process, be it in a container or not.
		if (contained && access(contained, F_OK) == 0)
			try_path(&search, contained, false);
	}
	return search;
}

struct module perf_map_settle(const struct symcache_context *context, const struct module *recorded)
{
	struct map_search search = search_for_map(&context->options, recorded);
	struct module module = *recorded;
	module.verdict = search.file.verdict;
	module.evidence = (struct file_evidence){ .inode = search.inode ?: NO_FILES_INODE };
	return module;
}

bool perf_map_exists(const struct symcache_context *context, const struct module *module)
{
	return search_for_map(&context->options, module).file.path;
}

static void report_unused(struct problems *problems, const struct module *module,
			  struct module_file file)
{
	if (file.error)
		problems_add_unreadable(problems, file.path, file.error);
	else if (file.verdict == VERDICT_BEFORE_PROCESS)
		problems_add(problems, PROBLEM_PERF_MAP_OF_EARLIER_PROCESS, file.path);
	else if (file.verdict == VERDICT_AFTER_PROCESS)
		problems_add(problems, PROBLEM_PERF_MAP_OF_LATER_PROCESS, file.path);
	else if (file.verdict == VERDICT_UNCHECKED)
		problems_add(problems, PROBLEM_PERF_MAP_UNCHECKED, file.path);
	else if (file.verdict == VERDICT_OTHER_HOST)
		problems_add(problems, PROBLEM_PERF_MAP_OF_OTHER_HOST, file.path);
	else
		problems_add(problems, PROBLEM_NO_PERF_MAP, module->path);
}

struct module_file perf_map_open(struct perf_map *map, struct symcache_context *context,
				 const struct module *module)
{
	struct map_search search = search_for_map(&context->options, module);
	struct module_file file = search.file;
	size_t size = 0;
	map->path = file.path;
	if (file.state == FILE_USED && !(map->text = read_regular_file(file.path, &size)))
		file = (struct module_file){ FILE_MISSING, file.path, .error = errno };
	if (!map->text) {
		report_unused(&context->problems, module, file);
		return file;
	}
	const char *last_end = memrchr(map->text, '\n', size);
	map->growth = map_growth_create(file.path, search.inode,
					last_end ? (size_t)(last_end + 1 - map->text) : 0);
	if (perf_map_parse(&map->code, map->text, size))
		problems_add(&context->problems, PROBLEM_PERF_MAP_DAMAGED, file.path);
	return file;
}

void perf_map_close(struct perf_map *map)
{
	undated_code_deinit(&map->code);
	g_clear_pointer(&map->growth, map_growth_destroy);
	g_free(map->text);
}

struct symbol perf_map_find(const struct perf_map *map, struct symcache_context *context,
			    uint64_t address)
{
	const struct code_piece *piece = undated_code_find(&map->code, address);
	struct code_piece added;
	if (!piece && map->growth && map_growth_find(map->growth, address, &added))
		piece = &added;
	if (!piece)
		return (struct symbol){ 0 };
	if (code_piece_is_ambiguous(piece))
		problems_add(&context->problems, PROBLEM_PERF_MAP_AMBIGUOUS, map->path);
	const struct listed_code *function = &piece->function;
	return (struct symbol){ .name = function->name,
				.start = function->start,
				.size = function->end - function->start,
				.may_start_elsewhere = !piece->has_one_start };
}
