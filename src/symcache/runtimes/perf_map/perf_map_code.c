// Generated code that a perf map names.
#include "symcache/find/perf_map.h"
#include "symcache/runtimes/java/stubs.h"
#include "symcache/runtimes/python/trampoline.h"
#include "symcache/runtimes/runtime.h"

struct perf_map_code {
	struct symcache_context *context;
	uint16_t elf_machine;
	struct perf_map map;
	struct module_file file;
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
	code->elf_machine = module->elf_machine;
	code->file = perf_map_open(&code->map, context, module);
	return code;
}

static void close_code(void *data)
{
	struct perf_map_code *code = data;
	perf_map_close(&code->map);
	g_free(code);
}

static struct module_file file_of(void *data)
{
	const struct perf_map_code *code = data;
	return code->file;
}

static struct symbol find_function(void *data, uint64_t address)
{
	const struct perf_map_code *code = data;
	return perf_map_find(&code->map, code->context, address);
}

static bool find_rule(void *data, uint64_t address, struct symbol function,
		      struct unwind_rule *rule)
{
	const struct perf_map_code *code = data;
	const struct python_trampoline *trampoline =
		python_trampoline_of(code->elf_machine, function);
	if (trampoline)
		*rule = python_trampoline_rule(trampoline, address - function.start);
	return trampoline || java_stub_rule(code->elf_machine, function, rule);
}

const struct runtime perf_map_runtime = {
	.owns = owns,
	.open = open_code,
	.close = close_code,
	.file = file_of,
	.find_function = find_function,
	.find_rule = find_rule,
};
