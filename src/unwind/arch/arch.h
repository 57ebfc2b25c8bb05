// What the unwinder must know of a CPU architecture. Each has a file that fills in one struct.
#pragma once

#include "symcache/cfi/unwind_rule.h"
#include "unwind/arch/instruction.h"

#define NO_REGISTER UINT8_MAX
// may_load_sp() looks at instructions that start in this many bytes, and reads a few more.
#define SP_SEARCH_SIZE 512
#define SP_SEARCH_SLACK 2
#define CODE_BYTES(text)                                                                           \
	{                                                                                          \
		(const uint8_t *)(text), sizeof(text) - 1                                          \
	}

// Where the kernel keeps the registers that a signal interrupted, for trampolines without CFI.
// Offsets are from the stack pointer with which the handler returns.
struct signal_frame {
	struct bytes trampoline;
	uint8_t popped; // By the trampoline's first instruction.
	uint16_t registers_offset;
	const uint8_t *register_words; // By DWARF number, from that offset.
	uint8_t pc_word;
	// If not 0, the frame has this value at this offset: it can be told without the code.
	uint32_t magic;
	uint16_t magic_offset;
	bool magic_is_common; // Then it only tells the vdso's trampolines apart.
};

struct arch {
	uint8_t word_size;
	// DWARF numbers. `link` is NO_REGISTER where a call pushes its return address, and `pc`
	// where it has no number below CFI_REGISTER_COUNT.
	uint8_t sp, fp, link, pc;
	uint8_t pc_bit; // In attr.sample_regs_user.
	// For each DWARF number below `register_count`, the register's bit in that mask.
	uint8_t register_count;
	uint8_t register_bits[CFI_REGISTER_COUNT];

	uint64_t address_mask; // The bits of a saved return address that can be the address.
	// Where return addresses are signed: the sizes of address space that a kernel may have, in
	// bits, widest first and 0-ended. A signature takes the bits above.
	uint8_t address_widths[6];

	struct instruction (*decode)(struct bytes code);
	// A quick test, without decoding, for an instruction that has a `new_sp`. It may err
	// towards true.
	bool (*may_load_sp)(const uint8_t *code);
	uint8_t instruction_alignment;
	struct signal_frame signal_frames[2]; // Unused ones are empty.
	// Where system calls go through a stub in the vdso: how it is called, and its rule
	// meanwhile.
	struct {
		struct bytes code;
		struct unwind_rule rule;
	} system_call;
};

extern const struct arch arch_x86_64, arch_i386, arch_aarch64;

// For a task with this PERF_SAMPLE_REGS_ABI on this machine. NULL if we cannot unwind it.
const struct arch *arch_find(uint16_t elf_machine, uint64_t register_abi);

// For code in an ELF file of this machine.
const struct arch *arch_of_code(uint16_t elf_machine);

// How many bytes a call pushes.
static inline unsigned arch_call_size(const struct arch *arch)
{
	return arch->link == NO_REGISTER ? arch->word_size : 0;
}
