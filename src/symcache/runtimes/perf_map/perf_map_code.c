// Generated code that a perf map names.
#include <pthread.h>
#include <stdatomic.h>

#include "symcache/find/perf_map.h"
#include "symcache/runtimes/java/stubs.h"
#include "symcache/runtimes/python/trampoline.h"
#include "symcache/runtimes/runtime.h"

#define SEARCH_INTERVAL 1000 // In microseconds.

struct opened_map {
	struct perf_map map;
	struct module_file file;
};

struct perf_map_code {
	struct symcache_context *context;
	const struct module *module;
	struct opened_map first;
	// A process that still runs may make its map after the first search. It is opened under the
	// lock, and is immutable once `late` points to it.
	pthread_mutex_t lock;
	struct opened_map second, *_Atomic late;
	_Atomic int64_t next_search;
};

static bool owns(const struct module *module, const struct elf_file *binary G_GNUC_UNUSED)
{
	return module->kind == MODULE_ANONYMOUS;
}

static void *open_code(struct symcache_context *context, const struct module *module,
		       const struct elf_file *binary G_GNUC_UNUSED)
{
	struct perf_map_code *code = g_new0(struct perf_map_code, 1);
	code->context = context;
	code->module = module;
	pthread_mutex_init(&code->lock, NULL);
	code->first.file = perf_map_open(&code->first.map, context, module);
	return code;
}

static void close_code(void *data)
{
	struct perf_map_code *code = data;
	perf_map_close(&code->first.map);
	perf_map_close(&code->second.map);
	pthread_mutex_destroy(&code->lock);
	g_free(code);
}

static const struct opened_map *map_of(const struct perf_map_code *code)
{
	return atomic_load(&code->late) ?: &code->first;
}

static struct module_file file_of(void *data)
{
	return map_of(data)->file;
}

static void look_for_late_map(struct perf_map_code *code)
{
	if (code->first.file.path || code->late)
		return;
	int64_t now = g_get_monotonic_time();
	if (now < code->next_search)
		return;
	code->next_search = now + SEARCH_INTERVAL;
	if (!perf_map_exists(code->context, code->module))
		return;
	pthread_mutex_lock(&code->lock);
	if (!code->late) {
		code->second.file = perf_map_open(&code->second.map, code->context, code->module);
		code->late = &code->second;
	}
	pthread_mutex_unlock(&code->lock);
}

static struct symbol find_function(void *data, uint64_t address)
{
	struct perf_map_code *code = data;
	look_for_late_map(code);
	return perf_map_find(&map_of(code)->map, code->context, address);
}

static bool find_rule(void *data, uint64_t address, struct symbol function,
		      struct unwind_rule *rule)
{
	const struct perf_map_code *code = data;
	const struct python_trampoline *trampoline =
		python_trampoline_of(code->module->elf_machine, function);
	if (trampoline)
		*rule = python_trampoline_rule(trampoline, address - function.start);
	return trampoline || java_stub_rule(code->module->elf_machine, function, rule);
}

const struct runtime perf_map_runtime = {
	.owns = owns,
	.open = open_code,
	.close = close_code,
	.file = file_of,
	.find_function = find_function,
	.find_rule = find_rule,
};
