// Go programs, whose function table stays when they are stripped.
#include <string.h>

#include "symcache/runtimes/runtime.h"
#include "symcache/symbols/go_symbols.h"

#define HEADERS_SIZE 4096

struct go_code {
	struct demangler *demangler;
	struct symbol_table functions; // Empty if the binary has symbols.
};

// Go's unwind tables do not say where its stacks begin, nor that some functions of its runtime move
// to another stack. To follow them there would make frames out of stale words.
static const struct {
	const char *name;
	enum rule_kind kind;
} exceptions[] = {
	{ "runtime.goexit", RULE_OUTERMOST },
	{ "runtime.rt0_go", RULE_OUTERMOST },
	{ "runtime.asmcgocall", RULE_ON_OTHER_STACK },
	{ "runtime.cgocallback", RULE_ON_OTHER_STACK },
	{ "runtime.mcall", RULE_ON_OTHER_STACK },
	{ "runtime.morestack", RULE_ON_OTHER_STACK },
	{ "runtime.nanotime1", RULE_ON_OTHER_STACK },
	{ "runtime.systemstack", RULE_ON_OTHER_STACK },
	{ "runtime.walltime", RULE_ON_OTHER_STACK },
	{ "time.now", RULE_ON_OTHER_STACK },
	{ "gogo", RULE_SWITCHES_STACK },
};

static bool owns(const struct module *module, const struct elf_file *binary)
{
	// The type and name of the note that holds Go's build id.
	static const char note[] = "\4\0\0\0Go\0";
	return module->kind == MODULE_FILE && binary &&
	       (binary->go_functions.size ||
		memmem(binary->contents.data, MIN(binary->contents.size, HEADERS_SIZE), note,
		       sizeof(note)));
}

static void *open_code(struct symcache_context *context, const struct module *module G_GNUC_UNUSED,
		       const struct elf_file *binary)
{
	struct go_code *code = g_new0(struct go_code, 1);
	code->demangler = context->demangler;
	if (!binary->has_symtab)
		go_symbols_add(&code->functions, binary->go_functions);
	symbol_table_finish(&code->functions);
	return code;
}

static void close_code(void *data)
{
	struct go_code *code = data;
	symbol_table_deinit(&code->functions);
	g_free(code);
}

static struct symbol find_function(void *data, uint64_t address)
{
	const struct go_code *code = data;
	return symbol_table_find(&code->functions, code->demangler, address);
}

static bool find_rule(void *code G_GNUC_UNUSED, uint64_t address G_GNUC_UNUSED,
		      struct symbol function, struct unwind_rule *rule)
{
	const char *name = function.name;
	for (size_t i = 0; name && i < G_N_ELEMENTS(exceptions); i++) {
		size_t length = strlen(exceptions[i].name);
		if (strncmp(name, exceptions[i].name, length) == 0 &&
		    (!name[length] || strcmp(name + length, ".abi0") == 0)) {
			*rule = (struct unwind_rule){ .kind = exceptions[i].kind };
			return true;
		}
	}
	return false;
}

const struct runtime go_runtime = {
	.owns = owns,
	.open = open_code,
	.close = close_code,
	.find_function = find_function,
	.find_rule = find_rule,
	.rules_omit_fp = true,
};
