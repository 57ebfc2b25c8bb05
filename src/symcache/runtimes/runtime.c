#include "symcache/runtimes/runtime.h"

static const struct runtime *const runtimes[] = {
	&go_runtime,
	&injected_runtime,
	&jitdump_runtime,
	&perf_map_runtime,
};

const struct runtime *runtime_of(const struct module *module, const struct elf_file *binary)
{
	for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
		if (runtimes[i]->owns(module, binary))
			return runtimes[i];
	static const struct runtime native;
	return &native;
}
