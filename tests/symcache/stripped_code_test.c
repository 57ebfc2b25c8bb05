// Code without symbols, whose functions the unwind table bounds; and stubs without a table.
#include <inttypes.h>

#include "support/names.h"
#include "support/stacks.h"

// Linkers give a static program no index of its table.
static const char *const linkings[] = { "", "-static" };

TEST_EACH(a_nameless_function_is_one_function_in_every_view, linkings)
{
	const char *program = compile(.source = "callback.c", .with_sampler = _i,
				      .flags = format("-O2 %s", linkings[_i]));
	const char *name = format("program+0x%" PRIx64, symbol_address(program, "leaf"));
	run_ok("cp", program, "whole");
	run_ok("strip", program);
	record_with_sampler(.argv = STRINGS(program, "20"), .linked_in = _i);

	const char *rows =
		shell_ok("fastreport report --no-children -g none -n -s sym | grep -F %s", name);
	ck_assert_uint_eq(count_occurrences(rows, "\n"), 1);
	const char *listing = fastreport_ok("annotate", name);
	assert_contains(listing, name);
	assert_contains(listing, "ret");
	assert_contains(fastreport_ok("export", "--format", "folded", "-o", "-"),
			format(";%s ", name));
	assert_contains(fastreport_ok("doctor"), "symbols stripped");
	const char *samples = fastreport_ok("script", "--symbols", name, "-G", "-F", "ip,sym");
	ck_assert_uint_eq(count_occurrences(samples, " [unknown]\n"),
			  count_occurrences(samples, "\n"));
	fastreport_ok("export", "--format", "pprof", "-o", "saved.pb.gz");
	assert_contains(fastreport_ok("report", "-i", "saved.pb.gz", "--symbols", name), name);

	run_ok("cp", "whole", "program.debug");
	assert_same_text(squeeze(shell_ok("fastreport report --no-children -g none -n -s sym | "
					  "sed -n 's/ leaf *$/ %s/p'",
					  name)),
			 squeeze(rows));
}

TEST(a_label_ends_where_its_function_does)
{
	const char *library =
		compile(.text = ".text\n.globl copy\ncopy: .cfi_startproc\nret\n.skip 7, "
				"0x90\n.cfi_endproc\n"
				".cfi_startproc\n.skip 8, 0x90\n.cfi_endproc\n.skip 8, 0x90\n",
			.flags = "-x assembler -shared -nostdlib");
	uint64_t start = offset_of_symbol(library, "copy");
	for (int round = 0; round < 2; round++) {
		struct symbolizer *symbolizer = new_symbolizer();
		ck_assert_str_eq(names_at(symbolizer, module_of_file(library), start + 7), "copy");
		ck_assert_str_eq(names_at(symbolizer, module_of_file(library), start + 8), "?");
		ck_assert_str_eq(names_at(symbolizer, module_of_file(library), start + 16), "?");
		run_ok("strip", library);
	}
}

static const char *const bindings[] = { "lazy", "now" };

PLAIN_TEST_EACH(stacks_lead_out_of_a_plt_with_retpolines, bindings)
{
	require_tool("ld.lld");
	compile(.text = "void empty(void) {}", .flags = "-O2 -shared -fPIC",
		.output = "libempty.so");
	const char *program =
		compile(.text = "void empty(void);\n"
				"int main(void) { for (int i = 0; i < 8000000; i++) empty(); }",
			.flags = format("-O2 -fuse-ld=lld -Wl,-z,retpolineplt,-z,%s", bindings[_i]),
			.libs = scratch_path("libempty.so"));
	record_with_sampler(.argv = STRINGS(program), .without_truth = true);
	struct found found = find_stacks_both_ways();
	size_t in_stubs = count_chains(found, "^(empty@plt|\\.plt)");
	ck_assert_uint_gt(in_stubs, 0);
	// Only a first call's way to the dynamic linker has no rule.
	ck_assert_uint_le(
		in_stubs - count_chains(found, "^(empty@plt|\\.plt) < main < .* < _start$"), 1);
}
