#include "arch/disassembler.h"

#include "arch/arch.h"

struct error *disassembler_create(uint16_t elf_machine, enum assembly_syntax syntax,
				  struct disassembler **ret)
{
	const struct arch *arch = arch_of(elf_machine);
	if (arch && arch->create_disassembler)
		return arch->create_disassembler(syntax, ret);
	return error_format("its CPU (ELF machine %u) is none of x86-64, i386 and AArch64",
			    elf_machine);
}

void disassembler_destroy(struct disassembler *disassembler)
{
	disassembler->destroy(disassembler);
}

void disassembly_set_text(struct disassembly *instruction, const char *mnemonic,
			  const char *operands)
{
	bool more_follows = *operands || instruction->has_target;
	g_snprintf(instruction->text, sizeof(instruction->text), more_follows ? "%-6s %s" : "%s%s",
		   mnemonic, operands);
}
