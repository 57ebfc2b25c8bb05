// What unwind rules need to know of a CPU. Registers go by their DWARF numbers.
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NO_LINK_REGISTER UINT8_MAX

struct abi {
	uint16_t machine;
	uint8_t sp, fp, link_register;
	uint32_t callee_saved; // A bit for each.
};

// NULL for a CPU whose stacks we do not unwind.
static inline const struct abi *abi_of(uint16_t machine)
{
	static const struct abi abis[] = {
		{ EM_X86_64, .sp = 7, .fp = 6, NO_LINK_REGISTER, .callee_saved = 0xf048 },
		{ EM_386, .sp = 4, .fp = 5, NO_LINK_REGISTER, .callee_saved = 0xe8 },
		{ EM_AARCH64, .sp = 31, .fp = 29, .link_register = 30, .callee_saved = 0x3ff80000 },
	};
	for (size_t i = 0; i < sizeof(abis) / sizeof(*abis); i++)
		if (abis[i].machine == machine)
			return &abis[i];
	return NULL;
}
