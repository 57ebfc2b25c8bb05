#include "unwind/chains/chain_roots.h"

#include <string.h>

#define START_OF_STD_THREAD                                                                        \
	"_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE"
#define SEARCHED_BYTES 96 // That function is about as long.

// A chain of frame pointers ends at these in a C library that keeps none, and in Go.
static bool starts_threads(const char *name)
{
	static const char *const starters[] = {
		"__libc_start_call_main", "__libc_start_main",
		"libc_start_main_stage2", "start_thread",
		"__pthread_start",	  "_start",
		"_dl_start_user",	  "__start_context",
		"runtime.goexit",	  "runtime.mstart",
		"runtime.rt0_go",	  "runtime.mcall",
		"runtime.morestack",	  "execute_native_thread_routine",
	};
	// Without a symbol's version, or Go's ABI.
	size_t size = g_str_has_suffix(name, ".abi0") ? strlen(name) - strlen(".abi0")
						      : strcspn(name, "@");
	for (size_t i = 0; i < G_N_ELEMENTS(starters); i++)
		if (strncmp(name, starters[i], size) == 0 && !starters[i][size])
			return true;
	return false;
}

// A stripped libstdc++ has no name for the function in which each std::thread begins. But the one
// that starts threads takes its address, on x86-64 by a distance from the instruction's end.
static bool begins_std_thread(struct symcache *cache, const struct site *site)
{
	struct link starter;
	uint8_t code[SEARCHED_BYTES];
	struct function_extent own = symcache_code_extent(cache, site->module, site->offset - 1);
	if (!own.size || !symcache_export(cache, site->module, START_OF_STD_THREAD, &starter) ||
	    !symcache_read(cache, site->module, starter.offset, code, sizeof(code)))
		return false;
	for (size_t end = sizeof(int32_t); end <= sizeof(code); end++) {
		uint32_t distance = GUINT32_TO_LE((uint32_t)(own.offset - (starter.offset + end)));
		if (memcmp(code + end - sizeof(distance), &distance, sizeof(distance)) == 0)
			return true;
	}
	return false;
}

bool site_may_end_chain(struct symcache *cache, const struct site *site, const char *name)
{
	// Each of Erlang's processes returns to this generated code.
	if (site->module->kind != MODULE_FILE)
		return name && strstr(name, "erts_beamasm:normal_exit/");
	if (name)
		return starts_threads(name) || symcache_rule(cache, site).kind == RULE_OUTERMOST;
	// Stripping takes the names of those, and is a finding of its own.
	const char *file = site->module->short_name;
	return site->is_return_address &&
	       (g_str_has_prefix(file, "libc.so") || g_str_has_prefix(file, "ld-") ||
		symcache_rule(cache, site).kind == RULE_OUTERMOST ||
		(g_str_has_prefix(file, "libstdc++") && begins_std_thread(cache, site)));
}

enum root_answer chain_roots_examine(struct symcache *cache, const struct site *site)
{
	// Its symbol will do, which spares the DWARF.
	const char *name =
		symcache_data_symbol(cache, site->module, site->offset - site->is_return_address, 0)
			.name;
	return site_may_end_chain(cache, site, name) ? ROOT_POSSIBLE : ROOT_IMPOSSIBLE;
}
