#include "arch/arch.h"

#include <elf.h>
#include <fnmatch.h>
#include <glib.h>
#include <linux/perf_event.h>

static const struct arch *const arches[] = { &arch_x86_64, &arch_i386, &arch_aarch64, NULL };

// Their recordings have names and recorded chains, which need no more than this.
static const struct {
	const char *uname_pattern;
	uint16_t elf_machine, elf_machine_32;
} others[] = {
	{ "arm*", EM_ARM, EM_NONE },
	{ "ppc64*", EM_PPC64, EM_PPC },
	{ "s390*", EM_S390, EM_NONE },
	{ "riscv*", EM_RISCV, EM_NONE },
};

const struct arch *arch_of(uint16_t elf_machine)
{
	const struct arch *const *arch = arches;
	while (*arch && (*arch)->elf_machine != elf_machine)
		arch++;
	return *arch;
}

const struct arch *arch_of_task(uint16_t elf_machine, uint64_t register_abi)
{
	const struct arch *arch = arch_of(elf_machine);
	if (!arch)
		return NULL;
	if (register_abi == PERF_SAMPLE_REGS_ABI_32)
		return arch->word_size == 4 ? arch : arch_of(arch->elf_machine_32);
	return register_abi == PERF_SAMPLE_REGS_ABI_64 && arch->word_size == 8 ? arch : NULL;
}

const struct arch *arch_of_register_mask(uint64_t mask)
{
	for (const struct arch *const *arch = arches; mask && *arch; arch++)
		for (size_t i = 0; i < G_N_ELEMENTS((*arch)->usual_masks); i++)
			if ((*arch)->usual_masks[i] == mask)
				return *arch;
	return NULL;
}

static bool matches(const char *pattern, const char *name)
{
	return pattern && !fnmatch(pattern, name, 0);
}

uint16_t arch_machine_named(const char *name)
{
	for (const struct arch *const *arch = arches; *arch; arch++)
		for (size_t i = 0; i < G_N_ELEMENTS((*arch)->uname_patterns); i++)
			if (matches((*arch)->uname_patterns[i], name))
				return (*arch)->elf_machine;
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		if (matches(others[i].uname_pattern, name))
			return others[i].elf_machine;
	return EM_NONE;
}

static bool also_runs(uint16_t kernel, uint16_t program)
{
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
		if (others[i].elf_machine == kernel)
			return program && others[i].elf_machine_32 == program;
	const struct arch *arch = arch_of(kernel);
	return arch && program && arch->elf_machine_32 == program;
}

bool arch_machines_are_related(uint16_t a, uint16_t b)
{
	return a == b || also_runs(a, b) || also_runs(b, a);
}

const char *arch_register_name(uint16_t elf_machine, unsigned bit)
{
	const struct arch *arch = arch_of(elf_machine);
	const char *name =
		arch && bit < arch->register_name_count ? arch->register_names[bit] : NULL;
	return name ?: "unknown";
}
