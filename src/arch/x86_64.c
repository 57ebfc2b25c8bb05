#include <elf.h>

#include "arch/x86.h"

static struct instruction decode(struct bytes code)
{
	return x86_decode(code, 8);
}

static uint64_t stub_slot(struct cursor code, uint64_t address, uint64_t got_address)
{
	return x86_stub_slot(code, address, got_address, 8);
}

static size_t function_size(struct bytes code)
{
	return x86_function_size(code, 8);
}

static struct error *create_disassembler(enum assembly_syntax syntax, struct disassembler **ret)
{
	return x86_disassembler_create(true, syntax, ret);
}

static uint64_t call_slot(struct cursor code, uint64_t address)
{
	if (!code_skip(&code, "\xff\x15", 2)) // call *offset(%rip)
		return 0;
	return address + 6 + (uint64_t)(int32_t)cursor_u32(&code);
}

static struct jump_table jump_table(struct cursor code, uint64_t address)
{
	code_skip(&code, "\x3e", 1); // notrack
	uint8_t opcode = cursor_u8(&code);
	bool has_prefix = (opcode & 0xf0) == 0x40;
	opcode = has_prefix ? cursor_u8(&code) : opcode;
	uint8_t operands = cursor_u8(&code) & 0xc7;
	if (has_prefix && opcode == 0x8d && operands == 0x05) // lea table(%rip), REGISTER
		return (struct jump_table){ address + 7 + (uint64_t)(int32_t)cursor_u32(&code),
					    true };
	// jmp *table(,INDEX,8), or a mov from there.
	if ((opcode == 0xff || opcode == 0x8b) && operands == 0x04 &&
	    (cursor_u8(&code) & 0xc7) == 0xc5)
		return (struct jump_table){ cursor_u32(&code), false };
	return (struct jump_table){ 0 };
}

static bool loads_target(const uint8_t *code)
{
	return !memcmp(code, "\x4c\x8b\x1d", 3) && (code[7] & 0xfe) == 0xe8;
}

// A stub loads its target into %r11. A call then pushes a word, which a thunk replaces and returns
// to.
static unsigned retpoline_frame_size(const uint8_t *code)
{
	static const uint8_t thunk[] = { 0x4c, 0x89, 0x1c, 0x24, 0xc3 }; // mov %r11, (%rsp); ret
	static const uint8_t shared_call[] = { 0xe8, 0x0b, 0, 0, 0, 0xf3, 0x90 }; // call; pause
	if (!memcmp(code, thunk, sizeof(thunk)) || !memcmp(code - 4, thunk, sizeof(thunk)))
		return 16;
	return loads_target(code) || loads_target(code - 7) ||
			       !memcmp(code, shared_call, sizeof(shared_call))
		       ? 8
		       : 0;
}

// Without branches, so that the compiler tests many bytes at once.
static bool may_load_sp(const uint8_t *code)
{
	uint8_t found = 0;
	for (size_t i = 0; i < SP_SEARCH_SIZE; i++) {
		// The prefix makes it a whole register, and says that number 4 is not %r12.
		uint8_t prefix = code[i], opcode = code[i + 1], operands = code[i + 2];
		found |= (((prefix & 0xfc) == 0x48) & x86_moves_to_register_4(opcode, operands)) |
			 (((prefix & 0xf9) == 0x48) & x86_moves_to_operand_4(opcode, operands));
	}
	return found;
}

// clang-format off
//                                       ax  dx  cx  bx  si di bp  sp  r8 to r15               ip
static const uint8_t context_words[] = { 13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16 };
// clang-format on

const struct arch arch_x86_64 = {
	.elf_machine = EM_X86_64,
	.elf_machine_32 = EM_386,
	.uname_patterns = { "x86_64" },
	.usual_masks = { 0xff0fff },
	.kernel_starts_at_text = true,
	.kernel_area_start = 0xffffffff80000000,
	.kernel_area_end = 0xffffffffc0000000,
	.word_size = 8,
	.register_names = x86_register_names,
	.register_name_count = X86_REGISTER_NAME_COUNT,
	.sp = 7,
	.fp = 6,
	.link = NO_REGISTER,
	.pc = 16,
	.pc_bit = 8,
	.exception_register = 0,
	.followed = FIRST_REGISTERS(17),
	.callee_saved = 0xf048, // bx, bp, r12 to r15
	//                 ax dx cx bx si di bp sp r8 to r15                       ip
	.register_bits = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.address_mask = UINT64_MAX,
	.decode = decode,
	.may_load_sp = may_load_sp,
	.instruction_alignment = 1,
	.signal_frames = { {
		// mov $SYS_rt_sigreturn, %rax; syscall
		.trampoline = CODE_BYTES("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"),
		.registers_offset = 40,
		.register_words = context_words,
		.pc_word = 16,
	} },
	.system_calls = x86_64_system_calls,
	.stub_slot = stub_slot,
	.call_slot = call_slot,
	.stub_alignment = 8,
	.retpoline_frame_size = retpoline_frame_size,
	.relocations = { R_X86_64_64, R_X86_64_32, R_X86_64_IRELATIVE },
	.jump_table = jump_table,
	.function_size = function_size,
	.create_disassembler = create_disassembler,
};
