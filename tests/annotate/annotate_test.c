// annotate as text: its instructions are objdump's, and its numbers perf's.
#include <utime.h>

#include "support/toy.h"

#define MAPPED_AT 0x10000000

// Samples the first instruction of each function, once more for each that follows.
static void record_starts(const char *file, const char *const *functions)
{
	given_mmap(.time = 1, .start = MAPPED_AT, .size = 0x1000000, .path = file,
		   .build_id = build_id_of(file));
	for (size_t i = 0; functions[i]; i++)
		for (size_t j = i; functions[j]; j++)
			given_sample(.time = 2, .period = 10 + i,
				     .ip = MAPPED_AT + symbol_address(file, functions[i]));
	write_recording();
}

// From a copy of the source, which the test may then change.
static const char *record_mixer(void)
{
	const char *source =
		write_text("src/mixer.c", read_file(source_path("tests/programs/mixer.c"), NULL));
	const char *program = compile(.source = source, .flags = "-O2 -g -fPIE -pie");
	record_starts(program, STRINGS("stir", "square"));
	return program;
}

static void record_with_each_perf(void)
{
	compile(.source = "mixer.c");
	for (int i = 0; i < perf_count(); i++)
		perf_record(require_perf(i), format("%d.data", i), "-e", "cpu-clock:u", "./program",
			    "40", "20");
}

static const char *const columns[] = { "", "-n", "--show-total-period",
				       "--percent-type local-hits" };

static const char *amounts_by_address(const char *program, const char *recording, const char *flags)
{
	return shell_ok("%s annotate -i %s --stdio %s stir | "
			"sed -nE 's/^ *([0-9.]+) +: +([0-9a-f]+):.*/\\2 \\1/p'",
			program, recording, flags);
}

TEST_LOOP(each_instruction_has_perfs_number, (int)G_N_ELEMENTS(columns) * perf_count())
{
	int index = _i / (int)G_N_ELEMENTS(columns);
	const char *perf = require_perf(index), *flags = columns[_i % G_N_ELEMENTS(columns)];
	const char *recording = format(
		"%s/%d.data", shared_fixture("annotated-mixer", record_with_each_perf), index);
	const char *expected = amounts_by_address(perf, recording, flags);
	assert_matches(expected, " [1-9]");
	assert_same_text(amounts_by_address("fastreport", recording, flags), expected);
}

static const struct {
	const char *compiler, *flags, *code, *expected;
} machines[] = {
	{ "gcc", "",
	  "endbr64; movzbl 1(%rdi),%eax; movq 8(%rsp),%xmm3; vmovdqu64 (%rsi),%zmm16; cltq; "
	  "lock incl (%rax); divq (%rbx); sete %al; call *8(%rax); jne f; call g; .byte 6",
	  "endbr64\nmovzbl 0x1(%rdi),%eax\nmovq 0x8(%rsp),%xmm3\nvmovdqu64 (%rsi),%zmm16\ncltq\n"
	  "lock incl (%rax)\ndivq (%rbx)\nsete %al\ncall *0x8(%rax)\njne <f>\ncall <g>\n(bad)" },
	{ "gcc", "-m32", "push %ebp; inc %eax; 1: mov 8(%ebp),%ecx; ja 1b; jmp g",
	  "push %ebp\ninc %eax\nmov 0x8(%ebp),%ecx\nja <f+0x2>\njmp <g>" },
	{ "aarch64-linux-gnu-gcc", "",
	  "stp x29, x30, [sp, #-16]!; 1: tbz w0, #3, 1b; b.ne f; cbz x1, 1b; bl g; blr x2; "
	  "add w0, w1, #32; .inst 0xffffffff",
	  "stp x29, x30, [sp, #-0x10]!\ntbz w0, #3, <f+0x4>\nb.ne <f>\ncbz x1, <f+0x4>\nbl <g>\n"
	  "blr x2\nadd w0, w1, #0x20\n.inst 0xffffffff" },
};

TEST_EACH(code_is_disassembled_for_the_cpu_of_its_file, machines)
{
	const char *file =
		compile(.compiler = machines[_i].compiler,
			.flags = format("-x assembler -shared -nostdlib %s", machines[_i].flags),
			.text = format(".type f, %%function\nf: %s\n.size f, .-f\n"
				       ".type g, %%function\ng: ret\n.size g, .-g\n",
				       machines[_i].code));
	record_starts(file, STRINGS("f"));
	const char *text = shell_ok("PATH= $(command -v fastreport) annotate f | "
				    "sed -nE 's/[0-9a-f]+ </</; s/^ *[0-9.]+ : +[0-9a-f]+: +//p'");
	assert_same_text(squeeze(text), squeeze(machines[_i].expected));
}

TEST(addresses_are_those_of_the_file_and_not_its_offsets)
{
	const char *program = compile(.source = "mixer.c", .flags = "-O2 -no-pie");
	uint64_t stir = symbol_address(program, "stir");
	given_mmap(.time = 1, .start = 0x400000, .size = 0x100000, .path = program);
	given_sample(.time = 2, .ip = stir);
	write_recording();
	const char *text = fastreport_ok("annotate");
	assert_contains(text, format(" 100.00 :   %" G_GINT64_MODIFIER "x:", stir));
	assert_lacks(text, "//");
}

TEST(source_lines_have_shares_and_name_their_inlined_function)
{
	record_mixer();
	const char *text = fastreport_ok("annotate", "-l", "stir");
	assert_matches(text,
		       "^ +: 6 +return \\(x \\^ .*  // mixer.c:6, inlined at mixer.c:13 from mix$");
	assert_matches(text, "// 100.00% mixer.c:\\d+\n +100.00 :");
	assert_matches(text, "Sorted summary.*\n-+\n\n  100.00 mixer.c:\\d+\n\n");
	assert_lacks(text, "square");
	assert_lacks(fastreport_ok("annotate", "--no-source", "stir"), "mixer.c");
	assert_contains(fastreport_ok("annotate", "-P", "-s", "stir"),
			scratch_path("src/mixer.c:6"));
	assert_matches(fastreport_ok("annotate", "-M", "intel"), "shr +e\\w+,0x7");
}

TEST(the_name_of_an_inlined_function_finds_its_host)
{
	const char *program = record_mixer();
	const char *address = shell_ok("fastreport annotate stir | grep -A1 -m1 'from mix' | "
				       "sed -nE '2s/.* ([0-9a-f]+):.*/\\1/p'");
	given_sample(.time = 3, .ip = MAPPED_AT + g_ascii_strtoull(address, NULL, 16));
	write_recording();
	assert_contains(
		fastreport_ok("annotate", "mix"),
		format("%016" G_GINT64_MODIFIER "x <stir>:", symbol_address(program, "stir")));
}

TEST(a_name_needs_no_version)
{
	write_text("versions", "V1 { global: pow; local: *; };\n");
	const char *file = compile(.text = "int raw(void) { return 1; }\n"
					   "__asm__(\".symver raw, pow@@V1, remove\");\n",
				   .flags = "-shared -nostdlib -Wl,--version-script=versions");
	record_starts(file, STRINGS("pow@@V1"));
	assert_contains(fastreport_ok("annotate", "pow"), "<pow@@V1>:");
	ck_assert_int_eq(fastreport("annotate", "po").status, 1);
}

TEST(a_kernel_that_has_moved_is_annotated_from_its_vmlinux)
{
	const uint64_t moved = 0xffffffff9a200000;
	write_text("head.s", ".text\n.globl _text, imported\n_text: nop\n"
			     ".type imported, @function\nimported: ret\n.size imported, 1\n");
	const char *image =
		compile(.source = "freestanding.c", .output = "vmlinux",
			.flags = "-O2 -g -nostdlib -static -fno-pie -mcmodel=kernel "
				 "-Wl,-e_text,-Ttext-segment=0xffffffff81000000 head.s");
	uint64_t text = symbol_address(image, "_text"), second = symbol_address(image, "second");
	given_mmap(.kernel = true, .start = moved, .size = 0x1000, .pgoff = moved,
		   .path = "[kernel.kallsyms]_text", .build_id = build_id_of(image));
	given_sample(.time = 2, .kernel = true, .ip = moved + second - text);
	write_recording();
	const char *listing = fastreport_ok("annotate", "--vmlinux", image, "second");
	assert_contains(listing, format(" 100.00 :   %" G_GINT64_MODIFIER "x:", second));
	assert_matches(listing, "inlined at freestanding.c:\\d+ from bump");
	assert_matches(listing, "(call|jmp) +ffffffff8100[0-9a-f]+ <imported>");
}

TEST(a_kernel_module_is_annotated_from_its_file)
{
	const uint64_t loaded = 0xffffffffc0001000;
	const char *object = compile(.source = "freestanding.c", .output = "demo.ko",
				     .flags = "-O2 -g -nostdlib -r -Wl,--build-id");
	uint64_t second = symbol_address(object, "second");
	given_mmap(.kernel = true, .start = loaded, .size = 0x1000, .path = object,
		   .build_id = build_id_of(object));
	given_sample(.time = 2, .kernel = true, .ip = loaded + second);
	write_recording();
	const char *listing = fastreport_ok("annotate", "second");
	assert_matches(listing, "freestanding.c:\\d+\n +100.00 :");
	assert_contains(listing, "from bump");
}

TEST(without_a_symbol_all_functions_come_hottest_first)
{
	record_mixer();
	const char *text = fastreport_ok("annotate", "--jobs", "1");
	assert_matches(text, "<stir>:(.*\n)+.*<square>:");
	assert_same_text(fastreport_ok("annotate", "--jobs", "7"), text);
	assert_lacks(fastreport_ok("annotate", "--percent-limit", "50"), "<square>:");
	assert_contains(fastreport_ok("annotate", "--percent-type", "global-hits"), " 66.67 :");
}

TEST(hot_lines_are_coloured_only_on_request_in_a_pipe)
{
	record_mixer();
	assert_lacks(fastreport_ok("annotate"), "\033");
	const char *text = fastreport_ok("annotate", "--stdio-color", "always");
	assert_contains(text, "\n\033[31m  100.00 :");
	assert_contains(text, "\n    0.00 :");
}

TEST(the_cache_gives_the_recorded_build_after_a_rebuild)
{
	const char *program = record_mixer(), *id = build_id_of(program);
	const char *before = fastreport_ok("annotate", "stir");
	run_ok("cp", program, "kept");
	compile(.source = scratch_path("src/mixer.c"), .flags = "-O0 -g");
	struct outcome lost = fastreport("annotate", "stir");
	ck_assert_int_eq(lost.status, 1);
	assert_same_text(lost.out, "");

	run_ok("install", "-D", "kept", format(".debug/.build-id/%.2s/%s/elf", id, id + 2));
	assert_same_text(fastreport_ok("annotate", "stir"), before);
}

TEST(a_source_file_that_changed_since_the_build_is_left_out)
{
	record_mixer();
	struct outcome before = fastreport("annotate");
	assert_same_text(before.err, "");
	assert_contains(fastreport_ok("script", "-F", "ip,srccode"), "\n|");
	utime("src/mixer.c", &(struct utimbuf){ 0, time(NULL) + 100 });
	struct outcome after = fastreport("annotate");
	assert_contains(after.err, "src/mixer.c is newer than program");
	assert_lacks(fastreport_ok("script", "-F", "ip,srccode"), "\n|");
	assert_same_text(fastreport_ok("annotate", "--prefix", "/"), before.out);
	shell_ok("rm src/mixer.c");
	assert_same_text(after.out, fastreport_ok("annotate"));
}

TEST(missing_source_leaves_the_instructions)
{
	record_mixer();
	const char *whole = fastreport_ok("annotate");
	const char *instructions = fastreport_ok("annotate", "--no-source");
	run_ok("mv", "src", "moved");
	assert_matches(fastreport_ok("annotate"), "^ +: 6 +// mixer.c:6, inlined");
	assert_same_text(shell_ok("fastreport annotate | grep -v //"), instructions);

	const char *depth = format("%zu", count_occurrences(scratch_path("src"), "/"));
	assert_same_text(fastreport_ok("annotate", "--prefix", "moved", "--prefix-strip", depth),
			 whole);
	// Reading a pipe would never end.
	shell_ok("mkdir src && mkfifo src/mixer.c");
	assert_same_text(shell_ok("fastreport annotate | grep -v //"), instructions);
}

static const char *const resavings[] = {
	"sed -i '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' src/mixer.c",
	"sed -i -z 's/\\n/\\r/g' src/mixer.c",
	"sed -i 's/$/ \\t/' src/mixer.c",
};

TEST_EACH(source_reads_the_same_however_it_was_saved, resavings)
{
	record_mixer();
	const char *clean = fastreport_ok("annotate");
	shell_ok("%s && touch -r program src/mixer.c", resavings[_i]);
	assert_same_text(fastreport_ok("annotate"), clean);
}

TEST(source_stays_text)
{
	record_mixer();
	shell_ok(
		"sed -i '6s/return/\\x1b[2J\\xff%%s/' src/mixer.c && touch -r program src/mixer.c");
	assert_contains(fastreport_ok("annotate"), "\\x1b[2J\\xff%s (x");
}

TEST(code_without_a_file_is_counted_and_left_out)
{
	record_mixer();
	given_ksymbol(.time = 3, .start = 0xffffffffc0000000, .size = 16,
		      .name = "bpf_prog_filter");
	given_sample(.time = 4, .kernel = true, .ip = 0xffffffffc0000004, .period = 1000);
	write_recording();
	struct outcome all = fastreport("annotate");
	ck_assert_int_eq(all.status, 0);
	assert_contains(all.out, "<stir>:");
	assert_matches(all.err, "functions left out .*is in no file\\): 1$");
	struct outcome one = fastreport("annotate", "bpf_prog_filter");
	ck_assert_int_eq(one.status, 1);
	assert_contains(one.err, "cannot annotate bpf_prog_filter: ");
	fastreport_ok("annotate", "--skip-missing", "bpf_prog_filter");
}

static const struct {
	const char *arguments;
	int status;
	const char *message;
} mistakes[] = {
	{ "sqare", 1, "no sample fell in 'sqare'; did you mean 'square'?" },
	{ "stir square", 2, "one symbol" },
	{ "-M motorola", 2, "att, intel" },
	{ "--prefix-strip 1", 2, "needs --prefix" },
	{ "--type-stat", 2, "not supported" },
};

TEST_EACH(mistakes_are_explained, mistakes)
{
	given_toy_file("app", "square");
	given_toy_samples(.count = 1, .stack = "square");
	write_recording();
	struct outcome outcome = shell("fastreport annotate %s", mistakes[_i].arguments);
	ck_assert_int_eq(outcome.status, mistakes[_i].status);
	assert_contains(outcome.err, mistakes[_i].message);
}

TEST(a_saved_profile_is_annotated_where_its_binary_is)
{
	record_mixer();
	fastreport_ok("merge", "perf.data", "-o", "saved.pb.gz");
	assert_same_text(fastreport_ok("annotate", "-i", "saved.pb.gz"), fastreport_ok("annotate"));
	run_ok("rm", "program");
	struct outcome outcome = fastreport("annotate", "-i", "saved.pb.gz", "stir");
	ck_assert_int_eq(outcome.status, 1);
	assert_matches(outcome.err,
		       "cannot annotate stir: the recorded build of .*program was not found");
}

TEST(events_can_share_a_listing)
{
	const char *program = compile(.source = "mixer.c", .flags = "-O2 -g -fPIE -pie");
	given_event(.name = "first");
	given_event(.name = "unused");
	given_event(.name = "second");
	given_mmap(.time = 1, .start = MAPPED_AT, .size = 0x1000000, .path = program,
		   .build_id = build_id_of(program));
	for (int i = 0; i < 4; i++)
		given_sample(.time = 2, .event = i ? 2 : 0,
			     .ip = MAPPED_AT + symbol_address(program, "stir"));
	given_sample(.time = 3, .event = 2, .ip = MAPPED_AT + symbol_address(program, "square"));
	write_recording();
	ck_assert_uint_eq(count_occurrences(fastreport_ok("annotate"), "Disassembly of"), 3);
	const char *text = fastreport_ok("annotate", "--group", "-n", "-l");
	ck_assert_uint_eq(count_occurrences(text, "Disassembly of"), 2);
	assert_contains(text, " Samples         |\tSource code & Disassembly of program for anon "
			      "group { first, second } (1 samples");
	assert_matches(text, "<stir>:\n.*// 100.00% 100.00% mixer.c.*\n       1       3 :   \\w+:");
	assert_matches(text, "<square>:\n.*\n       0       1 :   \\w+:");
	ck_assert_uint_eq(count_occurrences(text, "\n  100.00  100.00 mixer.c:"), 1);
	assert_contains(text, "\n    0.00  100.00 mixer.c:");
}
