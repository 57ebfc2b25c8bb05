#include "output/doctor/site_health.h"

#include <string.h>

#include "base/code/marks.h"
#include "unwind/chains/chain_roots.h"

static enum cause cause_of_unnamed(struct symcache *cache, const struct module *module)
{
	struct module_file file = symcache_module_file(cache, module);
	switch (module->kind) {
	case MODULE_UNKNOWN:
		if (module->in_guest)
			return CAUSE_NO_KERNEL_SYMBOLS;
		if (!module->in_kernel)
			return CAUSE_UNMAPPED;
		return file.state == FILE_USED ? CAUSE_NO_SYMBOL : CAUSE_KERNEL_HIDDEN;
	case MODULE_KERNEL:
	case MODULE_KERNEL_MODULE:
		if (!module->address && !module->in_guest)
			return CAUSE_KERNEL_HIDDEN;
		return file.state == FILE_USED ? CAUSE_NO_SYMBOL : CAUSE_NO_KERNEL_SYMBOLS;
	case MODULE_ANONYMOUS:
	case MODULE_FUNCTION:
		return CAUSE_NO_JIT_NAMES;
	case MODULE_FILE:
	case MODULE_VDSO:
		break;
	}
	if (file.state == FILE_MISSING)
		return file.error ? CAUSE_FILE_UNREADABLE : CAUSE_FILE_MISSING;
	if (file.state == FILE_OF_OTHER_BUILD)
		return CAUSE_BUILD_ID_DIFFERS;
	return symcache_module_debug_data(cache, module).has_all_symbols ? CAUSE_NO_SYMBOL
									 : CAUSE_STRIPPED;
}

static bool has_nameless_inlines(const struct site_names *names)
{
	for (uint32_t i = 0; i + 1 < names->frame_count; i++)
		if (strcmp(names->frames[i].name, NAMELESS_INLINE) == 0)
			return true;
	return false;
}

static enum cause cause_of_lack(const struct site *site, const struct site_names *names,
				struct debug_lack lack)
{
	// No compiler made a stub, and few have the kernel's DWARF.
	bool is_compiled = site->module->kind == MODULE_FILE &&
			   !g_str_has_suffix(site_names_symbol(names), "@plt");
	// A runtime may have tables of its own.
	if (lack.kind <= LACKS_UNIT && names->frames[0].file && !has_nameless_inlines(names))
		return CAUSE_NONE;
	switch (lack.kind) {
	case LACKS_DWARF:
		return site->module->kind == MODULE_FILE ? CAUSE_NO_DEBUG_INFO : CAUSE_NONE;
	case LACKS_UNIT:
		return is_compiled ? CAUSE_NO_UNIT : CAUSE_NONE;
	case LACKS_SOUND_DWARF:
		return CAUSE_DEBUG_INFO_DAMAGED;
	case LACKS_FILE:
		return CAUSE_DEBUG_FILE_MISSING;
	case LACKS_NOTHING:
		break;
	}
	return has_nameless_inlines(names) ? CAUSE_DEBUG_INFO_DAMAGED : CAUSE_NONE;
}

// From 3.14 on, each instruction of the interpreter may be a function of its own.
static bool interprets_python(const char *name)
{
	return name && (g_str_has_prefix(name, "_PyEval_EvalFrame") ||
			g_str_has_prefix(name, "PyEval_EvalFrame") ||
			g_str_has_prefix(name, "_TAIL_CALL_"));
}

struct site_health site_health_of(struct symcache *cache, const struct site *site)
{
	const struct site_names *names = symcache_names(cache, site);
	const char *name = site_names_symbol(names);
	struct site_health health = { .may_end_chain = site_may_end_chain(cache, site, name),
				      .interprets_python = interprets_python(name) };
	if (!name) {
		health.cause = cause_of_unnamed(cache, site->module);
	} else if (strcmp(name, AMBIGUOUS_NAME) == 0) {
		health.cause = CAUSE_AMBIGUOUS;
	} else if (site->module->is_unverified) {
		health.cause = CAUSE_UNVERIFIED;
	} else if (g_str_has_suffix(name, IDENTICAL_CODE_MARK)) {
		health.cause = CAUSE_IDENTICAL_CODE;
	} else {
		struct debug_lack lack = symcache_debug_lack(cache, site);
		health.cause = cause_of_lack(site, names, lack);
		health.debug_file = lack.path;
	}
	return health;
}
