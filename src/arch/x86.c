#include "arch/x86.h"

#include <Zydis/Zydis.h>
#include <glib.h>

const char *const x86_register_names[] = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",	 "FLAGS", "CS",	 "SS",
	"DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",	  "R14", "R15",
};

uint64_t x86_stub_slot(struct cursor code, uint64_t address, uint64_t got_address,
		       unsigned word_size)
{
	const uint8_t *start = code.pos;
	if (code_skip(&code, "\xf3\x0f\x1e", 3)) // endbr64 or endbr32
		cursor_u8(&code);
	if (code_skip(&code, "\x41\xbb", 2) || code_skip(&code, "\xb9", 1)) // mold's mov $index
		cursor_u32(&code);
	code_skip(&code, "\xf2", 1);	     // bnd
	if (code_skip(&code, "\xff\xa3", 2)) // jmp *offset(%ebx)
		return (uint32_t)(got_address + cursor_u32(&code));
	// lld's retpolines: mov offset(%rip), %r11, and a call or jump to the thunk.
	if (word_size == 8 && code_skip(&code, "\x4c\x8b\x1d", 3)) {
		int32_t offset = (int32_t)cursor_u32(&code);
		uint64_t next = address + (uint64_t)(code.pos - start);
		return (cursor_u8(&code) & 0xfe) == 0xe8 ? next + (uint64_t)offset : 0;
	}
	if (!code_skip(&code, "\xff\x25", 2)) // jmp *offset(%rip), or on i386 jmp *address
		return 0;
	uint32_t operand = cursor_u32(&code);
	if (word_size == 4)
		return operand;
	return address + (uint64_t)(code.pos - start) + (uint64_t)(int32_t)operand;
}

static bool never_goes_on(const ZydisDecodedInstruction *instruction)
{
	return instruction->meta.category == ZYDIS_CATEGORY_RET ||
	       instruction->meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_HLT ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_UD2;
}

size_t x86_function_size(struct bytes code, unsigned word_size)
{
	ZydisDecoder decoder;
	if (word_size == 8)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	ZydisDecodedInstruction instruction;
	size_t end = 0, furthest_target = 0;
	while (ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code.data + end,
							  code.size - end, &instruction))) {
		end += instruction.length;
		// A target beyond the code is another function.
		size_t target = end + (size_t)instruction.raw.imm[0].value.s;
		if (instruction.meta.category == ZYDIS_CATEGORY_COND_BR && target < code.size)
			furthest_target = MAX(furthest_target, target);
		if (never_goes_on(&instruction) && furthest_target < end)
			break;
	}
	return end;
}
