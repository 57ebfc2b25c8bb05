// Go programs: names, lines, inlined functions and unwind rules, all from the function table.
#include <string.h>

#include "symcache/runtimes/go/module_data.h"
#include "symcache/runtimes/go/rules.h"
#include "symcache/runtimes/runtime.h"

#define HEADERS_SIZE 4096

struct go_code {
	const struct symcache_options *options;
	const struct arch *arch;
	struct go_table table;
};

static bool owns(const struct module *module, const struct elf_file *binary)
{
	// The type and name of the note that holds Go's build id.
	static const char note[] = "\4\0\0\0Go\0";
	return module->kind == MODULE_FILE && binary &&
	       (binary->go_functions.size || binary->has_go_build_info ||
		memmem(binary->contents.data, MIN(binary->contents.size, HEADERS_SIZE), note,
		       sizeof(note)));
}

static void *open_code(struct symcache_context *context, const struct module *module G_GNUC_UNUSED,
		       const struct elf_file *binary)
{
	struct go_code *code = g_new(struct go_code, 1);
	code->options = &context->options;
	code->arch = arch_of(binary->machine);
	go_table_locate(&code->table, binary);
	return code;
}

static struct symbol find_function(void *data, uint64_t address)
{
	const struct go_code *code = data;
	struct go_function function;
	if (!go_table_find(&code->table, address, &function))
		return (struct symbol){ 0 };
	return (struct symbol){ .name = function.name,
				.start = function.start,
				.size = function.size };
}

// The table has all that Go's DWARF has, and needs neither inflating nor an index.
static bool replaces_dwarf(void *data, uint64_t address)
{
	const struct go_code *code = data;
	struct go_function function;
	return code->table.function_data.size && go_table_find(&code->table, address, &function) &&
	       function.lines;
}

static void describe(void *data, uint64_t address, struct symbol symbol G_GNUC_UNUSED,
		     struct source_frames *frames)
{
	const struct go_code *code = data;
	struct go_function function;
	if (go_table_find(&code->table, address, &function))
		go_describe(&code->table, &function, address, code->options->inlines,
			    code->options->lines, frames);
}

static bool find_rule(void *data, uint64_t address, struct symbol function,
		      struct unwind_rule *rule)
{
	const struct go_code *code = data;
	return go_rule_find(&code->table, code->arch, address, function.name, rule);
}

const struct runtime go_runtime = {
	.owns = owns,
	.open = open_code,
	.close = g_free,
	.find_function = find_function,
	.replaces_dwarf = replaces_dwarf,
	.describe = describe,
	.find_rule = find_rule,
	.rules_omit_fp = true,
};
