#include "unwind/chains/chain_roots.h"

#include <string.h>

// A chain of frame pointers ends at these in a C library that keeps none, and in Go.
static bool starts_threads(const char *name)
{
	static const char *const starters[] = {
		"__libc_start_call_main", "__libc_start_main", "libc_start_main_stage2",
		"start_thread",		  "__pthread_start",   "_start",
		"_dl_start_user",	  "__start_context",   "runtime.goexit",
		"runtime.mstart",	  "runtime.rt0_go",    "runtime.mcall",
		"runtime.morestack",
	};
	// Without a symbol's version, or Go's ABI.
	size_t size = g_str_has_suffix(name, ".abi0") ? strlen(name) - strlen(".abi0")
						      : strcspn(name, "@");
	for (size_t i = 0; i < G_N_ELEMENTS(starters); i++)
		if (strncmp(name, starters[i], size) == 0 && !starters[i][size])
			return true;
	return false;
}

bool site_may_end_chain(struct symcache *cache, const struct site *site, const char *name)
{
	if (site->module->kind != MODULE_FILE)
		return false;
	if (name)
		return starts_threads(name) || symcache_rule(cache, site).kind == RULE_OUTERMOST;
	// Stripping takes the names of those, and is a finding of its own.
	const char *file = site->module->short_name;
	return site->is_return_address &&
	       (g_str_has_prefix(file, "libc.so") || g_str_has_prefix(file, "ld-") ||
		symcache_rule(cache, site).kind == RULE_OUTERMOST);
}

enum root_answer chain_roots_examine(struct symcache *cache, const struct site *site)
{
	// Its symbol will do, which spares the DWARF.
	const char *name =
		symcache_data_symbol(cache, site->module, site->offset - site->is_return_address, 0)
			.name;
	return site_may_end_chain(cache, site, name) ? ROOT_POSSIBLE : ROOT_IMPOSSIBLE;
}
