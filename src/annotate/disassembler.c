#include "annotate/disassembler.h"

#include <elf.h>

struct error *disassembler_create(uint16_t elf_machine, enum assembly_syntax syntax,
				  struct disassembler **ret)
{
	if (elf_machine == EM_X86_64 || elf_machine == EM_386)
		*ret = x86_disassembler_create(elf_machine == EM_X86_64, syntax);
	else if (elf_machine == EM_AARCH64)
		*ret = aarch64_disassembler_create();
	else
		return error_format("its CPU (ELF machine %u) is none of x86-64, i386 and AArch64",
				    elf_machine);
	return *ret ? NULL : error_format("the disassembler library was built without its CPU");
}

void disassembler_destroy(struct disassembler *disassembler)
{
	disassembler->destroy(disassembler);
}

void instruction_set_text(struct instruction *instruction, const char *mnemonic,
			  const char *operands)
{
	bool more_follows = *operands || instruction->has_target;
	g_snprintf(instruction->text, sizeof(instruction->text), more_follows ? "%-6s %s" : "%s%s",
		   mnemonic, operands);
}
