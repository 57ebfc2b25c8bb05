#include "symcache/perf_map.h"

#include "symcache/locate.h"
#include "symcache/text_symbols.h"

struct module_file perf_map_open(struct perf_map *map, struct symcache_context *context,
				 const struct module *module)
{
	size_t size = 0;
	map->path = module->path;
	if (!module->in_guest)
		map->text = locate_perf_map(&context->options, module->pid, &size);
	if (!map->text) {
		problems_add(&context->problems, PROBLEM_NO_PERF_MAP, module->path);
		return (struct module_file){ .state = FILE_MISSING };
	}
	if (perf_map_parse(&map->code, map->text, size))
		problems_add(&context->problems, PROBLEM_PERF_MAP_DAMAGED, module->path);
	return (struct module_file){ .state = FILE_USED, .path = module->path };
}

void perf_map_close(struct perf_map *map)
{
	undated_code_deinit(&map->code);
	g_free(map->text);
}

struct symbol perf_map_find(const struct perf_map *map, struct symcache_context *context,
			    uint64_t address)
{
	const struct code_piece *piece = undated_code_find(&map->code, address);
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
