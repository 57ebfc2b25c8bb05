#include "arch/aarch64.h"

#include <elf.h>
#include <glib.h>

#define VG 46 // With SVE: the length of a vector, in words. Its bit has the same number.

static const char *const register_names[] = {
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",	    "x10", "x11",
	"x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",	    "x22", "x23",
	"x24", "x25", "x26", "x27", "x28", "x29", "lr",	 "sp",	"pc",  [VG] = "vg",
};

static uint64_t stub_slot(struct cursor code, uint64_t address, uint64_t got_address G_GNUC_UNUSED)
{
	if (code_skip(&code, "\x5f\x24\x03\xd5", 4)) // bti c
		address += 4;
	uint32_t adrp = cursor_u32(&code), ldr = cursor_u32(&code);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0; // Not "adrp x16, page; ldr x17, [x16, #offset]".
	uint64_t pages = ((adrp >> 5) & 0x7ffff) << 2 | ((adrp >> 29) & 3);
	pages = (pages ^ 0x100000) - 0x100000; // Extends the sign.
	return (address & ~0xfffULL) + (pages << 12) + (uint64_t)((ldr >> 10) & 0xfff) * 8;
}

#define IN_ORDER                                                                                   \
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,  \
		25, 26, 27, 28, 29, 30, 31

static const uint8_t context_words[] = { IN_ORDER };

const struct arch arch_aarch64 = {
	.elf_machine = EM_AARCH64,
	.elf_machine_32 = EM_ARM,
	.uname_patterns = { "aarch64*", "arm64" },
	.usual_masks = { FIRST_REGISTERS(33), FIRST_REGISTERS(33) | REGISTER_BIT(VG) },
	.word_size = 8,
	.register_names = register_names,
	.register_name_count = G_N_ELEMENTS(register_names),
	.pc_bit = 32,
	.register_bits = { IN_ORDER, [VG] = VG },
	.sp = 31,
	.fp = 29,
	.link = 30,
	.pc = NO_REGISTER,
	.exception_register = 0,
	.followed = FIRST_REGISTERS(32) | REGISTER_BIT(VG),
	.callee_saved = 0x3ff80000 | REGISTER_BIT(VG), // x19 to x29
	.lasting = REGISTER_BIT(VG),
	.address_mask = (1ULL << 48) - 1,
	.address_widths = { 48, 47, 42, 39, 36 },
	.decode = aarch64_decode,
	.may_load_sp = aarch64_may_load_sp,
	.instruction_alignment = AARCH64_INSTRUCTION_SIZE,
	.signal_frames = { {
		// mov x8, #SYS_rt_sigreturn; svc #0
		.trampoline = CODE_BYTES("\x68\x11\x80\xd2\x01\0\0\xd4"),
		.registers_offset = 312, // A siginfo, 176 of a ucontext, and the fault's address.
		.register_words = context_words,
		.pc_word = 32,
		.magic = 0x46508001, // The vector registers' header.
		.magic_offset = 592,
	} },
	.system_calls = aarch64_system_calls,
	.stub_slot = stub_slot,
	.stub_alignment = AARCH64_INSTRUCTION_SIZE,
	.relocations = { R_AARCH64_ABS64, R_AARCH64_ABS32, R_AARCH64_IRELATIVE },
	.create_disassembler = aarch64_disassembler_create,
};
