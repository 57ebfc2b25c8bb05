#include "unwind/chains/signal_handlers.h"

#include <elf.h>

#include "arch/data_instruction.h"

#define RESULT (1 << 0)		// %rax
#define FIRST_ARGUMENT (1 << 5) // %rdi
#define MOST_INSTRUCTIONS 64

// No compiler would leave that in a function without a result.
static bool only_sets_result(const struct data_instruction *instruction)
{
	return instruction->written == RESULT &&
	       (instruction->use == USES_NO_MEMORY || instruction->transfer == TRANSFER_LOAD);
}

// A handler takes a number and returns nothing.
static bool code_is_of_no_handler(struct symcache *cache, const struct module *module, uint64_t at)
{
	unsigned holders = FIRST_ARGUMENT;
	struct data_instruction last = { .goes_on = true }, next;
	for (unsigned i = 0; i < MOST_INSTRUCTIONS && last.goes_on; i++, last = next) {
		uint8_t code[LONGEST_INSTRUCTION];
		if (!symcache_read(cache, module, at, code, sizeof(code)) ||
		    !x86_64_decode_data((struct bytes){ code, sizeof(code) }, at, &next))
			return false;
		bool is_held = holders >> next.operand.base & 1;
		bool returns = !next.goes_on && next.use == USES_STACK;
		if ((next.use == USES_OPERAND && is_held) || (returns && only_sets_result(&last)))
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
	return symcache_may_handle_signals(cache, module, start) &&
	       !(arch->elf_machine == EM_X86_64 && code_is_of_no_handler(cache, module, start));
}
