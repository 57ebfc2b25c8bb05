#include "unwind/walk/dotnet_stub.h"

#include <elf.h>

#include "base/code/frame_kind.h"
#include "base/code/tiers.h"

#define WORD_SIZE 8
#define STACK_ALIGNMENT 16

static const struct module *module_at(const struct walk *walk, uint64_t address)
{
	return site_cache_mapping(walk->cache, walk->context, address)->module;
}

// NULL unless a jitdump names the code.
static const char *name_in_jitdump(const struct module *module)
{
	bool is_named = module->kind == MODULE_FUNCTION && frame_kind_of(module) == FRAME_GENERATED;
	return is_named ? module->symbol : NULL;
}

bool is_in_dotnet_stub(const struct walk *walk, const struct position *at)
{
	uint64_t top;
	// A call leaves the stack so, and the frame of a method that makes calls does not.
	if (!at->is_interrupted || walk->arch != arch_of(EM_X86_64) ||
	    at->sp % STACK_ALIGNMENT != WORD_SIZE ||
	    !stack_copy_read(&walk->copy, at->sp, WORD_SIZE, &top))
		return false;
	const struct module *own = module_at(walk, at->pc);
	const char *caller = name_in_jitdump(module_at(walk, top - 1));
	return caller && tier_of_name(caller) && !is_v8_name(caller) &&
	       (own->kind == MODULE_ANONYMOUS ||
		g_str_has_prefix(name_in_jitdump(own) ?: "", "stub "));
}
