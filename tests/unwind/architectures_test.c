// Each CPU that we unwind, against the true chains. qemu runs the programs of the other ones.
#include "arch/arch.h"
#include "support/given.h"
#include "support/stacks.h"

static const struct cpu {
	const char *prefix, *emulator, *flags;
} cpus[] = {
	{ "", NULL, "" },
	// In /proc/self/maps, qemu would merge the code with the read-only data before it.
	{ "i686-linux-gnu-", "qemu-i386", "-Wl,-z,noseparate-code" },
	{ "aarch64-linux-gnu-", "qemu-aarch64", "" },
	{ "aarch64-linux-gnu-", "qemu-aarch64", "-mbranch-protection=standard" },
};

static struct truth record(const struct cpu *cpu, const char *source, const char *flags)
{
	const char *program =
		compile(.source = source, .compiler = format("%sgcc", cpu->prefix),
			.flags = format("-static %s %s", cpu->flags, flags), .with_sampler = true);
	const char *const *argv = cpu->emulator
					  ? STRINGS(require_tool(cpu->emulator), program, "150")
					  : STRINGS(program, "100");
	return read_truth(
		record_with_sampler(.argv = argv, .linked_in = true, .stack_size = 32000));
}

// The build id and the layout stay as they were.
static void remove_unwind_tables(const struct cpu *cpu, const char *more_flags)
{
	shell_ok("%sobjcopy -R .eh_frame -R .eh_frame_hdr %s program", cpu->prefix, more_flags);
}

PLAIN_TEST_EACH(awkward_frames_unwind_with_and_without_their_tables, cpus)
{
	struct truth truth = record(&cpus[_i], "frames.c", "-O2");
	struct found found = find_stacks_both_ways();
	assert_true_stacks(found, truth);
	assert_chains(found, "many_registers",
		      "^many_registers < variable_size < realigned < main < .* < _start$");

	remove_unwind_tables(&cpus[_i], "");
	assert_no_wrong_frames(find_stacks_both_ways(), truth);
}

PLAIN_TEST_EACH(machine_code_alone_leads_to_the_callers, cpus)
{
	struct truth truth = record(&cpus[_i], "callback.c", "-O2 -fomit-frame-pointer");
	remove_unwind_tables(&cpus[_i], "");
	struct found found = find_stacks_both_ways();
	assert_no_wrong_frames(found, truth);
	// On i386, main() realigns its stack.
	assert_chains(found, "leaf",
		      "^leaf < compare < bsearch < search < outer < main( < .* < _start)?$");

	remove_unwind_tables(&cpus[_i], "--strip-all");
	struct found stripped = find_stacks_both_ways();
	assert_no_wrong_frames(stripped, truth);
	ck_assert_uint_ge(count_chains(stripped, "^(\\? < ){5}\\?"), count_chains(found, "^leaf"));
}

PLAIN_TEST_EACH(nested_signal_frames_unwind_with_and_without_their_tables, cpus)
{
	static const char chain[] = "^leaf < on_second < .* < on_first < .* < interrupted < main";
	struct truth truth = record(&cpus[_i], "signals.c", "-O2");
	struct found found = find_stacks_both_ways();
	assert_true_stacks(found, truth);
	assert_chains(found, "leaf", chain);

	remove_unwind_tables(&cpus[_i], "");
	found = find_stacks_both_ways();
	assert_no_wrong_frames(found, truth);
	assert_chains(found, "leaf", chain);
}

// libgcc believes these tables, so the chain that the program is known to have is the truth.
PLAIN_TEST(tables_that_leave_out_prologues_and_epilogues_skip_no_caller)
{
	const char *object = compile(.source = "calls.c", .compiler = "clang", .output = "calls.o",
				     .flags = "-O2 -c --target=aarch64-linux-gnu");
	const char *program = compile(.source = object, .compiler = "aarch64-linux-gnu-gcc",
				      .flags = "-O2 -static", .with_sampler = true);
	g_setenv("QEMU_SINGLESTEP", "1", true);
	g_setenv("QEMU_ONE_INSN_PER_TB", "1", true);
	record_with_sampler(.argv = STRINGS(require_tool("qemu-aarch64"), program, "300"),
			    .linked_in = true, .without_truth = true);
	struct found found = find_stacks_both_ways();
	assert_chains(found, "inner", "^inner < middle < outer < main < .* < _start$");
	assert_chains(found, "middle", "^middle < outer < main < .* < _start$");
}

#define SVE_FLAGS "-O2 -march=armv8.2-a+sve -fomit-frame-pointer"
#define SVE_CHAIN "^leaf < middle < (on_signal < .* < )?outer < main < .* < _start$"

PLAIN_TEST(frames_of_scalable_vectors_unwind_by_the_sampled_length)
{
	struct truth truth = record(&cpus[2], "vectors.c", SVE_FLAGS);
	struct found found = find_stacks_both_ways();
	assert_true_stacks(found, truth);
	assert_chains(found, "leaf", SVE_CHAIN);
	ck_assert_uint_gt(count_chains(found, "^leaf < middle < on_signal"), 0);

	remove_unwind_tables(&cpus[2], "");
	assert_no_wrong_frames(find_stacks_both_ways(), truth);
}

static const struct {
	const char *opcode, *sections;
} signings[] = {
	{ "0x2c", ".eh_frame" },
	{ "0x2b, 2, 0x7f", ".eh_frame" },
	{ "0x2c", ".debug_frame" },
};

// Our tools are older than PAuth_LR, so its opcodes are put in by hand, and libgcc is no help.
PLAIN_TEST_EACH(tables_with_the_opcodes_of_pauth_lr_are_followed, signings)
{
	const char *compiler = "aarch64-linux-gnu-gcc";
	compile(.source = "vectors.c", .compiler = compiler, .output = "vectors.s",
		.flags = SVE_FLAGS " -S");
	shell_ok("sed -i -e '1i .cfi_sections %s' -e '/cfi_startproc/a .cfi_escape %s' vectors.s",
		 signings[_i].sections, signings[_i].opcode);
	const char *program =
		compile(.source = scratch_path("vectors.s"), .compiler = compiler,
			.flags = SVE_FLAGS " -static -Wl,--eh-frame-hdr", .with_sampler = true);
	record_with_sampler(.argv = STRINGS(require_tool("qemu-aarch64"), program, "100"),
			    .linked_in = true, .without_truth = true, .stack_size = 32000);
	assert_chains(find_stacks_both_ways(), "leaf", SVE_CHAIN);
}

PLAIN_TEST(the_instructions_of_pauth_lr_keep_the_return_address)
{
	struct instruction sign = arch_aarch64.decode((struct bytes)CODE_BYTES("\xfe\xa3\xc1\xda"));
	ck_assert_int_eq(sign.flow, FLOW_NEXT);
	ck_assert_ptr_null(instruction_writes(&sign, TRACKED_LINK));
	ck_assert_int_eq(arch_aarch64.decode((struct bytes)CODE_BYTES("\x1f\0\0\x55")).flow,
			 FLOW_RETURN);
}

#define AARCH64_LINK_BIT 30
#define BASE 0x10000000

static const char *aarch64_chain(uint64_t leaf, uint64_t link, uint64_t recorded_caller)
{
	forget_recording();
	given_string_feature(GIVEN_ARCH, "aarch64");
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_REGS_USER,
		    .attr.sample_regs_user = 1 << AARCH64_LINK_BIT);
	given_mmap(.time = 1, .start = BASE, .size = 0x10000, .path = scratch_path("program"));
	given_sample(.time = 2, .ip = leaf, .regs = WORDS(link),
		     .chain = WORDS(PERF_CONTEXT_USER, leaf, recorded_caller));
	write_recording();
	return find_stacks().stacks[0].chain;
}

PLAIN_TEST(the_link_register_supplies_the_caller_that_frame_pointers_skip)
{
	const char *program = compile(.source = "callback.c", .compiler = "aarch64-linux-gnu-gcc",
				      .flags = "-O2 -pie");
	uint64_t leaf = BASE + symbol_address(program, "leaf") + 8;
	uint64_t compare = BASE + symbol_address(program, "compare") + 24;
	uint64_t search = BASE + symbol_address(program, "search") + 24;
	ck_assert_str_eq(aarch64_chain(leaf, compare, search), "leaf < compare < search");
	ck_assert_str_eq(aarch64_chain(leaf, compare, compare), "leaf < compare");
	// A function with a frame has made calls, and those have overwritten the register.
	ck_assert_str_eq(aarch64_chain(compare, compare, search), "compare < search");
	// Signed, in address spaces of 48 and 39 bits.
	ck_assert_str_eq(aarch64_chain(leaf, compare | 0x35ULL << 48, search),
			 "leaf < compare < search");
	ck_assert_str_eq(aarch64_chain(leaf, compare | 0x35abULL << 39, search),
			 "leaf < compare < search");
}

TEST(the_link_register_does_not_vouch_for_generated_code_without_a_rule)
{
	given_string_feature(GIVEN_ARCH, "aarch64");
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_REGS_USER,
		    .attr.sample_regs_user = 1 << AARCH64_LINK_BIT);
	write_text("tmp/perf-100.map", "1000 100 JS:^outer\n");
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "//anon");
	given_mmap(.time = 1, .start = BASE, .size = 0x1000, .path = "//anon");
	given_sample(.time = 2, .regs = WORDS(BASE + 0x80),
		     .chain = WORDS(PERF_CONTEXT_USER, BASE + 8, 0x1040));
	write_recording();
	assert_contains(fastreport_ok("export", "--format", "folded", "--symfs", "."),
			";JS:outer;[missing callers];");
}
