#include <elf.h>

#include "arch/x86.h"

#define USER_CODE_SEGMENT 0x23 // Under a 64-bit kernel.

static struct instruction decode(struct bytes code)
{
	return x86_decode(code, 4);
}

static uint64_t stub_slot(struct cursor code, uint64_t address, uint64_t got_address)
{
	return x86_stub_slot(code, address, got_address, 4);
}

static size_t function_size(struct bytes code)
{
	return x86_function_size(code, 4);
}

static struct error *create_disassembler(enum assembly_syntax syntax, struct disassembler **ret)
{
	return x86_disassembler_create(false, syntax, ret);
}

static bool may_load_sp(const uint8_t *code)
{
	uint8_t found = 0;
	for (size_t i = 0; i < SP_SEARCH_SIZE; i++)
		found |= x86_moves_to_register_4(code[i], code[i + 1]) |
			 x86_moves_to_operand_4(code[i], code[i + 1]);
	return found;
}

//                                       ax  cx  dx bx sp bp si di ip
static const uint8_t context_words[] = { 11, 10, 9, 8, 7, 6, 5, 4, 14 };

const struct arch arch_i386 = {
	.elf_machine = EM_386,
	.uname_patterns = { "i?86", "x86" },
	.word_size = 4,
	.register_names = x86_register_names,
	.register_name_count = X86_REGISTER_NAME_COUNT,
	.sp = 4,
	.fp = 5,
	.link = NO_REGISTER,
	.pc = 8,
	.pc_bit = 8,
	.exception_register = 0,
	.followed = FIRST_REGISTERS(9),
	.callee_saved = 0xe8, // bx, bp, si, di
	//                 ax cx dx bx sp bp si di ip
	.register_bits = { 0, 2, 3, 1, 7, 6, 4, 5, 8 },
	.address_mask = UINT32_MAX,
	.decode = decode,
	.may_load_sp = may_load_sp,
	.instruction_alignment = 1,
	.signal_frames = {
		{
			// pop %eax; mov $SYS_sigreturn, %eax; int $0x80
			.trampoline = CODE_BYTES("\x58\xb8\x77\0\0\0\xcd\x80"),
			.popped = 4,
			.registers_offset = 4,
			.register_words = context_words,
			.pc_word = 14,
			.magic = USER_CODE_SEGMENT,
			.magic_offset = 64,
			.magic_is_common = true,
		},
		{
			// mov $SYS_rt_sigreturn, %eax; int $0x80
			.trampoline = CODE_BYTES("\xb8\xad\0\0\0\xcd\x80"),
			.registers_offset = 160, // Three arguments, a siginfo, and 20 of a ucontext.
			.register_words = context_words,
			.pc_word = 14,
			.magic = USER_CODE_SEGMENT,
			.magic_offset = 220,
			.magic_is_common = true,
		},
	},
	// call *%gs:0x10, to __kernel_vsyscall, which pushes %ecx, %edx and %ebp.
	.system_call = { CODE_BYTES("\x65\xff\x15\x10\0\0\0"), 16 },
	.system_calls = i386_system_calls,
	.stub_slot = stub_slot,
	.stub_alignment = 8,
	.function_size = function_size,
	.create_disassembler = create_disassembler,
};
