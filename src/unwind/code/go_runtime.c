#include "unwind/code/go_runtime.h"

#include <string.h>

#define HEADERS_SIZE 4096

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

bool module_is_go(struct symcache *cache, const struct module *module)
{
	// The type and name of the note that holds Go's build id.
	static const char note[] = "\4\0\0\0Go\0";
	char headers[HEADERS_SIZE];
	return module->kind == MODULE_FILE &&
	       symcache_read(cache, module, 0, headers, sizeof(headers)) &&
	       memmem(headers, sizeof(headers), note, sizeof(note));
}

struct unwind_rule go_runtime_correct_rule(struct symcache *cache, const struct site *site,
					   struct unwind_rule rule)
{
	const struct site_names *names = symcache_names(cache, site);
	const char *name = names->frames[names->frame_count - 1].name;
	for (size_t i = 0; name && i < G_N_ELEMENTS(exceptions); i++) {
		size_t length = strlen(exceptions[i].name);
		if (strncmp(name, exceptions[i].name, length) == 0 &&
		    (!name[length] || strcmp(name + length, ".abi0") == 0))
			return (struct unwind_rule){ .kind = exceptions[i].kind };
	}
	return rule;
}
