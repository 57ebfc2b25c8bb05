// How a recording's CPU is told, and which programs and registers go with it.
#include "arch/arch.h"

#include <elf.h>
#include <linux/perf_event.h>

#include "support/test.h"

static const struct {
	const char *name;
	uint16_t machine;
} names[] = {
	{ "x86_64", EM_X86_64 }, { "i686", EM_386 },	  { "arm64", EM_AARCH64 },
	{ "armv7l", EM_ARM },	 { "ppc64le", EM_PPC64 }, { "vax", EM_NONE },
};

PLAIN_TEST_EACH(a_cpu_is_told_by_its_name, names)
{
	ck_assert_uint_eq(arch_machine_named(names[_i].name), names[_i].machine);
}

static const struct {
	uint16_t a, b;
	bool are_related;
} pairs[] = {
	{ EM_X86_64, EM_386, true },	  { EM_AARCH64, EM_ARM, true },
	{ EM_PPC64, EM_PPC, true },	  { EM_S390, EM_S390, true },
	{ EM_X86_64, EM_AARCH64, false }, { EM_AARCH64, EM_RISCV, false },
	{ EM_386, EM_NONE, false },
};

PLAIN_TEST_EACH(a_kernel_runs_the_programs_of_its_own_cpu_and_its_32_bit_kin, pairs)
{
	ck_assert(arch_machines_are_related(pairs[_i].a, pairs[_i].b) == pairs[_i].are_related);
	ck_assert(arch_machines_are_related(pairs[_i].b, pairs[_i].a) == pairs[_i].are_related);
}

PLAIN_TEST(a_task_is_unwound_only_with_the_registers_of_its_own_width)
{
	ck_assert_ptr_eq(arch_of_task(EM_X86_64, PERF_SAMPLE_REGS_ABI_32), &arch_i386);
	ck_assert_ptr_null(arch_of_task(EM_X86_64, PERF_SAMPLE_REGS_ABI_NONE));
	ck_assert_ptr_null(arch_of_task(EM_386, PERF_SAMPLE_REGS_ABI_64));
	ck_assert_ptr_null(arch_of_task(EM_AARCH64, PERF_SAMPLE_REGS_ABI_32));
}

// A miss would hide a switch of stacks. A false alarm has hundreds of instructions decoded, and
// one for `mov %rax, %r12` makes a report three times as slow.
PLAIN_TEST(the_quick_test_for_loads_of_the_stack_pointer_is_exact)
{
	for (unsigned bytes = 0; bytes < 16 * 2 * 256; bytes++) {
		uint8_t code[SP_SEARCH_SIZE + SP_SEARCH_SLACK] = { 0x40 + bytes % 16,
								   bytes / 16 % 2 ? 0x89 : 0x8b,
								   bytes / 32 };
		struct instruction move = arch_x86_64.decode((struct bytes){ code, sizeof(code) });
		bool is_whole_register = code[0] & 8;
		ck_assert_msg(arch_x86_64.may_load_sp(code) ==
				      (is_whole_register && instruction_writes(&move, TRACKED_SP)),
			      "%02x %02x %02x", code[0], code[1], code[2]);
	}
}
