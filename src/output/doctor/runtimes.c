#include "output/doctor/runtimes.h"

#include <fnmatch.h>

static const struct {
	const char *pattern;
	enum runtime runtime;
} signs[] = {
	{ "python", RUNTIME_PYTHON },	  { "python[0-9]*", RUNTIME_PYTHON },
	{ "libpython*", RUNTIME_PYTHON }, { "node", RUNTIME_NODE },
	{ "nodejs", RUNTIME_NODE },	  { "libnode.so*", RUNTIME_NODE },
	{ "java", RUNTIME_JAVA },	  { "libjvm.so*", RUNTIME_JAVA },
	{ "dotnet", RUNTIME_DOTNET },	  { "libcoreclr.so*", RUNTIME_DOTNET },
	{ ".NET *", RUNTIME_DOTNET },
};

unsigned runtimes_of_name(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
		if (*name == *signs[i].pattern && fnmatch(signs[i].pattern, name, 0) == 0)
			return signs[i].runtime;
	return 0;
}

unsigned runtimes_of_module(struct symcache *cache, const struct module *module)
{
	if (module->kind != MODULE_FILE)
		return 0;
	return symcache_is_go(cache, module) ? RUNTIME_GO : runtimes_of_name(module->short_name);
}
