// All that we know of a CPU architecture. Each has a file that fills in one struct.
// Threads: any. All of it is constant.
#pragma once

#include <string.h>

#include "arch/disassembler.h"
#include "arch/instruction.h"
#include "arch/system_calls.h"

// Registers go by their DWARF numbers. This is enough for AArch64's vector length.
#define CFI_REGISTER_COUNT 48
#define REGISTER_BIT(number) (UINT64_C(1) << (number))
#define FIRST_REGISTERS(count) (REGISTER_BIT(count) - 1)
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

// The targets of a switch: addresses, or 32-bit distances from the table.
struct jump_table {
	uint64_t address;
	bool is_relative;
};

struct arch {
	// How recordings and binaries tell it.
	uint16_t elf_machine;
	uint16_t elf_machine_32; // Of the 32-bit tasks that its kernel also runs, if any.
	const char *uname_patterns[2];
	uint64_t usual_masks[2]; // What perf samples for a stack copy, if that gives the CPU away.
	bool kernel_starts_at_text; // Else a small header lies before the kernel's first symbol.
	// Where KASLR may put the kernel, if that is so little room that two boots can overlap.
	uint64_t kernel_area_start, kernel_area_end;
	uint8_t word_size;

	// As perf samples them: by their bits in attr.sample_regs_user.
	const char *const *register_names; // May have holes.
	uint8_t register_name_count;
	uint8_t pc_bit;
	uint8_t register_bits[CFI_REGISTER_COUNT]; // For each of `followed`.

	// `link` is NO_REGISTER where a call pushes its return address, and `pc` where it has no
	// number.
	uint8_t sp, fp, link, pc;
	uint8_t exception_register; // Hands an exception to its handler.
	// Sets of registers. The unwinder follows the first; a signal's frame has all of those but
	// the `lasting` ones, which code without a table leaves alone too.
	uint64_t followed, callee_saved, lasting;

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
	// Where system calls go through a stub in the vdso: how it is called, and the size of its
	// frame, at the top of which it saves the frame pointer.
	struct {
		struct bytes code;
		uint8_t frame_size;
	} system_call;
	const struct system_call_run *system_calls; // Their names. May be NULL.

	// The slot of the global offset table that a PLT stub, or a call, goes through; or 0.
	// `code` is at `address`. `call_slot` may be NULL.
	uint64_t (*stub_slot)(struct cursor code, uint64_t address, uint64_t got_address);
	uint64_t (*call_slot)(struct cursor code, uint64_t address);
	uint8_t stub_alignment;
	// How many bytes of the stack are in use, with the return address, if `code` is at an
	// instruction of a PLT that uses retpolines; else 0. Reads 16 bytes each way. May be NULL.
	unsigned (*retpoline_frame_size)(const uint8_t *code);
	// Types with an addend, or 0: an address in 8 and in 4 bytes, and the result of a resolver.
	struct {
		uint32_t address_64, address_32, resolved;
	} relocations;

	// The table that the instruction at `address` may refer to; or zeros. May be NULL.
	struct jump_table (*jump_table)(struct cursor code, uint64_t address);

	// The size of the function that starts `code`: up to the first return or jump that no
	// earlier branch leads past. May be NULL.
	size_t (*function_size)(struct bytes code);
	// May be NULL.
	struct error *(*create_disassembler)(enum assembly_syntax syntax,
					     struct disassembler **ret);
};

extern const struct arch arch_x86_64, arch_i386, arch_aarch64;

// These give NULL for a CPU that we do not know.
const struct arch *arch_of(uint16_t elf_machine);
// For a task with this PERF_SAMPLE_REGS_ABI on this machine.
const struct arch *arch_of_task(uint16_t elf_machine, uint64_t register_abi);
// By a recording's attr.sample_regs_user alone.
const struct arch *arch_of_register_mask(uint64_t mask);

// By the name that uname gives. Also knows some CPUs that have no struct; else EM_NONE.
uint16_t arch_machine_named(const char *name);
// Whether one kernel runs the programs of both.
bool arch_machines_are_related(uint16_t a, uint16_t b);
// `bit` is the register's in attr.sample_regs_user.
const char *arch_register_name(uint16_t elf_machine, unsigned bit);

static inline bool arch_signs_returns(const struct arch *arch)
{
	return arch->address_widths[0];
}

// How many bytes a call pushes.
static inline unsigned arch_call_size(const struct arch *arch)
{
	return arch->link == NO_REGISTER ? arch->word_size : 0;
}

// For the architectures' files: moves on if the code starts with those bytes.
static inline bool code_skip(struct cursor *code, const char *bytes, size_t size)
{
	return cursor_left(code) >= size && !memcmp(code->pos, bytes, size) &&
	       cursor_take(code, size, 1);
}
