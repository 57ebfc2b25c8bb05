#include "unwind/arch/arch.h"

#include <elf.h>
#include <glib.h>
#include <linux/perf_event.h>

static const struct {
	uint16_t elf_machine;
	uint64_t register_abi;
	const struct arch *arch;
} arches[] = {
	{ EM_X86_64, PERF_SAMPLE_REGS_ABI_64, &arch_x86_64 },
	{ EM_X86_64, PERF_SAMPLE_REGS_ABI_32, &arch_i386 },
	{ EM_386, PERF_SAMPLE_REGS_ABI_32, &arch_i386 },
	{ EM_AARCH64, PERF_SAMPLE_REGS_ABI_64, &arch_aarch64 },
};

const struct arch *arch_find(uint16_t elf_machine, uint64_t register_abi)
{
	for (size_t i = 0; i < G_N_ELEMENTS(arches); i++)
		if (arches[i].elf_machine == elf_machine && arches[i].register_abi == register_abi)
			return arches[i].arch;
	return NULL;
}

const struct arch *arch_of_code(uint16_t elf_machine)
{
	return arch_find(elf_machine, PERF_SAMPLE_REGS_ABI_64)
		       ?: arch_find(elf_machine, PERF_SAMPLE_REGS_ABI_32);
}
