#include "symcache/runtimes/java/stubs.h"

#include <elf.h>

static const char *const frameless_stubs[] = {
	"vtable chunks",
	"vtable stub",
	"itable stub",
	"InlineCacheBuffer",
	"flush_icache_stub",
	"flush_icache_initial_stub",
	"flush_icache_final_stub",
	NULL,
};

bool java_stub_rule(uint16_t elf_machine, struct symbol function, struct unwind_rule *rule)
{
	// Those for other CPUs may put registers on the stack.
	if (elf_machine != EM_X86_64 || !function.name ||
	    !g_strv_contains(frameless_stubs, function.name))
		return false;
	*rule = frameless_rule(arch_of(elf_machine));
	return true;
}
