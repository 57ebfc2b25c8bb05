#include "unwind/chains/signal_handlers.h"

#include <elf.h>

#include "arch/data_instruction.h"

#define FIRST_ARGUMENT 5 // %rdi
#define MOST_INSTRUCTIONS 32

static bool follows_first_argument(struct symcache *cache, const struct module *module, uint64_t at)
{
	unsigned holders = 1 << FIRST_ARGUMENT;
	struct data_instruction next = { .goes_on = true };
	for (unsigned i = 0; i < MOST_INSTRUCTIONS && holders && next.goes_on; i++) {
		uint8_t code[LONGEST_INSTRUCTION];
		if (!symcache_read(cache, module, at, code, sizeof(code)) ||
		    !x86_64_decode_data((struct bytes){ code, sizeof(code) }, at, &next))
			return false;
		bool is_held = holders >> next.operand.base & 1;
		if (next.use == USES_OPERAND && is_held)
			return true;
		if (next.transfer == TRANSFER_ADDRESS && is_held)
			holders |= next.written;
		else
			holders &= ~(unsigned)next.written;
		at += next.size;
	}
	return false;
}

bool may_be_signal_handler(struct symcache *cache, const struct arch *arch,
			   const struct module *module, uint64_t start)
{
	return symcache_may_set_signal_handlers(cache, module) &&
	       !(arch->elf_machine == EM_X86_64 && follows_first_argument(cache, module, start));
}
