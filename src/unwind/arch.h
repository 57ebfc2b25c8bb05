// What the unwinder must know of a CPU architecture. Each has a file that fills in one struct.
#pragma once

#include <stdint.h>

#include "symcache/unwind_rule.h"

#define NO_REGISTER UINT8_MAX

struct arch {
	uint8_t word_size;
	// DWARF numbers. `link` is NO_REGISTER where a call pushes its return address, and `pc`
	// where it has no number below CFI_REGISTER_COUNT.
	uint8_t sp, fp, link, pc;
	uint8_t pc_bit; // In attr.sample_regs_user.
	// For each DWARF number below `register_count`, the register's bit in that mask.
	uint8_t register_count;
	uint8_t register_bits[CFI_REGISTER_COUNT];
	uint64_t address_mask; // The bits of a saved return address that are the address.
};

extern const struct arch arch_x86_64;

// For a task with this PERF_SAMPLE_REGS_ABI on this machine. NULL if we cannot unwind it.
const struct arch *arch_find(uint16_t elf_machine, uint64_t register_abi);
