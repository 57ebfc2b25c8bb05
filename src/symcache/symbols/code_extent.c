#include "symcache/symbols/code_extent.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <glib.h>

static bool never_goes_on(const ZydisDecodedInstruction *instruction)
{
	return instruction->meta.category == ZYDIS_CATEGORY_RET ||
	       instruction->meta.category == ZYDIS_CATEGORY_UNCOND_BR ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_HLT ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_UD2;
}

static size_t x86_extent(struct bytes code, ZydisMachineMode mode, ZydisStackWidth width)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder, mode, width);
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

size_t code_extent(struct bytes code, uint16_t elf_machine)
{
	size_t size = 0;
	if (code.size && elf_machine == EM_X86_64)
		size = x86_extent(code, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else if (code.size && elf_machine == EM_386)
		size = x86_extent(code, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	return MAX(size, 1);
}
