#include "base/code/frame_kind.h"

#include <fnmatch.h>

#include "base/code/thread_state.h"

// `perf inject --jit` writes a file for each function, and marks it by nothing but its name.
static bool is_injected_function(const struct module *module)
{
	return module->short_name && module->short_name[0] == 'j' &&
	       fnmatch("jitted-[0-9]*-[0-9]*.so", module->short_name, 0) == 0;
}

enum frame_kind frame_kind_of(const struct module *module)
{
	if (module->in_kernel)
		return FRAME_KERNEL;
	bool is_generated = module->kind == MODULE_ANONYMOUS ||
			    (module->kind == MODULE_FUNCTION && !module_is_gap(module) &&
			     !module_is_marker(module)) ||
			    is_injected_function(module);
	return is_generated ? FRAME_GENERATED : FRAME_NATIVE;
}
