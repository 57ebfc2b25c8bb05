// What `export` makes of a recording for a compiler, and what it refuses.
#include "support/pgo.h"

static const char two_functions[] = "int first(int x)\n{\n	return x + 1;\n}\n"
				    "int second(int x)\n{\n	return x * 5;\n}\n"
				    "int main(void) { return 0; }\n";

static const char *compile_two_functions(const char *flags, const char *output)
{
	return compile(.text = two_functions, .flags = format("-O2 -no-pie %s", flags),
		       .output = output);
}

static const char *failure_of(const char *const *arguments)
{
	struct outcome outcome =
		run_command(.argv = STRINGS("fastreport", "export", "-o", "profile", "--format"),
			    .more_args = arguments);
	ck_assert_int_ne(outcome.status, 0);
	ck_assert(!g_file_test("profile", G_FILE_TEST_EXISTS));
	return outcome.err;
}

#define FAILURE(...) failure_of(STRINGS(__VA_ARGS__))
#define BOLT(...) fastreport_ok("export", "--format", "bolt", ##__VA_ARGS__)

TEST(recordings_add_up_filters_apply_and_the_coverage_is_told)
{
	const char *program = compile_two_functions("-g", "program");
	given_program("/elsewhere/renamed", build_id_of(program), 1);
	given_program("/elsewhere/renamed", build_id_of(program), 2);
	given_samples(symbol_address(program, "first"), 6, 1);
	given_samples(symbol_address(program, "second"), 2, 2);
	given_samples(0x999999, 2, 1);
	write_recording(.path = "a.data");
	given_samples(symbol_address(program, "second"), 10, 2);
	write_recording(.path = "b.data");

	struct outcome one =
		fastreport("export", "--format", "llvm", "--binary", "program", "-i", "a.data");
	assert_matches(one.out,
		       "\\Afirst:\\d+:0\n 2: 6\n( 3: 0\n)?second:\\d+:0\n 2: 2\n( 3: 0\n)?\\z");
	assert_contains(one.err, "covers 80.0% of the 10 samples of cpu-clock, and 100.0% of those "
				 "in program: 2 functions");
	assert_same_text(BOLT("--binary", "program", "-i", "a.data", "-i", "b.data"),
			 "no_lbr cpu-clock:\n1 first 0 12\n1 second 0 14\n");
	assert_same_text(BOLT("--binary", "program", "-i", "b.data", "--pid", "2"),
			 "no_lbr cpu-clock:\n1 second 0 12\n");
	assert_contains(FAILURE("bolt", "--binary", "program", "-i", "b.data", "--pid", "3"),
			"no sample passes the filters");
	assert_contains(FAILURE("bolt", "-i", "b.data"),
			"/elsewhere/renamed, which cannot be read; name the binary with --binary");
}

TEST(a_shared_library_is_found_by_its_link_or_as_the_one_that_dominates)
{
	const char *library =
		compile(.text = two_functions, .flags = "-O2 -g -shared -fPIC -Wl,--build-id=none",
			.output = "libtwo.so.1");
	run_ok("ln", "-s", "libtwo.so.1", "libtwo.so");
	given_program(library, NULL, 1);
	given_program("/bin/other", NULL, 2);
	given_samples(BASE + symbol_address(library, "second"), 7, 1);
	given_samples(BASE, 3, 2);
	write_recording();
	const char *expected = "no_lbr cpu-clock:\n1 second 0 7\n";
	assert_same_text(BOLT("--binary", "libtwo.so"), expected);
	assert_same_text(BOLT(), expected);
	ck_assert_int_ne(fastreport("export", "--format", "bolt", "-o", library).status, 0);
	assert_same_text(BOLT(), expected);

	given_samples(BASE, 1, 2);
	write_recording();
	assert_matches(FAILURE("llvm"), "no one binary dominates among .*libtwo.so.1 \\(64%\\), "
					"/bin/other \\(36%\\); name");
}

TEST(a_missing_file_of_split_debug_information_is_an_error)
{
	const char *program = compile_two_functions("-g -gsplit-dwarf", "program");
	given_program(program, build_id_of(program), 0);
	given_samples(symbol_address(program, "first"), 3, 0);
	write_recording();
	assert_contains(fastreport_ok("export", "--format", "llvm"), "first:");
	shell_ok("rm *.dwo");
	assert_contains(FAILURE("llvm"), ".dwo has the debug information on first, which ran");
}

static const struct {
	const char *second_file;
	int first, second;
	const char *lines; // Of `helper`; NULL if it is left out.
} namesakes[] = {
	{ "one.h", 5, 4, " 2: 5\n" },
	{ "two.h", 5, 4, NULL },
	{ "two.h", 19, 1, " 2: 19\n" },
	{ "two.h", 1, 19, " 2: 19\n" },
};

TEST_EACH(static_functions_of_one_name_are_joined_only_if_they_have_one_source, namesakes)
{
	const char *helper = "static int helper(int x)\n{\n	return x + 1;\n}\n";
	write_text("one.h", helper);
	write_text("two.h", helper);
	write_text("second.c",
		   format("#include \"%s\"\nvoid *second = helper;\n", namesakes[_i].second_file));
	const char *program =
		compile(.text = "#include \"one.h\"\nvoid *first = helper;\nint main(void) {}\n",
			.flags = "-O2 -g -no-pie -I.", .libs = "second.c");
	char *addresses = (char *)shell_ok(NM " -n program | awk '/ helper$/ { print $1 }'");
	given_program(program, build_id_of(program), 0);
	given_samples(g_ascii_strtoull(addresses, &addresses, 16), namesakes[_i].first, 0);
	given_samples(g_ascii_strtoull(addresses, NULL, 16), namesakes[_i].second, 0);
	given_samples(symbol_address(program, "main"), 1, 0);
	write_recording();
	struct outcome outcome = fastreport("export", "--format", "llvm");
	assert_contains(outcome.out, "main:");
	if (namesakes[_i].lines)
		assert_matches(outcome.out, format("helper:\\d+:0\n%s", namesakes[_i].lines));
	else
		assert_lacks(outcome.out, "helper");
	ck_assert_int_eq(!strstr(outcome.err, "share a name, such as helper"), _i == 0);
}

TEST(a_binary_that_cannot_give_a_profile_is_an_error_with_the_remedy)
{
	const char *program = compile_two_functions("", "program");
	given_program(program, build_id_of(program), 0);
	given_samples(symbol_address(program, "first"), 3, 0);
	write_recording();
	assert_contains(FAILURE("llvm"),
			"program has no debug information; build it with -g -fdebug");
	assert_contains(FAILURE("gcc", "--binary", "program"), "build it with -g,");
	run_ok("strip", "-o", "stripped", "program");
	assert_contains(FAILURE("bolt", "--binary", "stripped"), "stripped has no symbols");

	const char *rebuilt = compile_two_functions("-g", "new/program");
	assert_contains(FAILURE("llvm", "--binary", rebuilt),
			format("not the build that was recorded: its build id is %s, and the "
			       "recording has %s",
			       build_id_of(rebuilt), build_id_of(program)));
	run_ok("cp", rebuilt, "idle");
	assert_matches(FAILURE("gcc", "--binary", "idle"),
		       "idle got no samples; .*program \\(100%\\)");
	assert_contains(FAILURE("bolt", "--binary", "perf.data"),
			"cannot use perf.data: it is no ELF file");
	assert_contains(FAILURE("bolt", "--binary", "absent"), "cannot use absent: No such file");
	assert_contains(FAILURE("bolt", "--binary", "new"), "cannot use new: Is a directory");
	assert_contains(FAILURE("folded", "--binary", "program"), "--binary is only for");
	assert_contains(FAILURE("llvm", "--gcc-version", "12"), "only for --format gcc");
	assert_contains(FAILURE("bolt", "--off-cpu"), "--off-cpu is not for --format bolt");
}

TEST(lines_without_the_start_of_their_function_are_refused)
{
	const char *program = compile(.text = two_functions, .compiler = "clang",
				      .flags = "-O2 -no-pie -gline-tables-only");
	given_program(program, NULL, 0);
	given_samples(symbol_address(program, "first"), 3, 0);
	write_recording();
	assert_contains(FAILURE("llvm"), "build them with -g -fdebug-info-for-profiling");
	assert_contains(FAILURE("gcc"), "--gcc-version");
}

TEST(the_samples_of_another_build_are_left_out)
{
	const char *program = compile_two_functions("-g", "program");
	given_program(program, build_id_of(program), 1);
	given_program(program, "0123456789abcdef0123456789abcdef01234567", 2);
	given_samples(symbol_address(program, "first"), 3, 1);
	given_samples(symbol_address(program, "second"), 5, 2);
	write_recording();
	struct outcome outcome = fastreport("export", "--format", "bolt", "--binary", "program");
	assert_same_text(outcome.out, "no_lbr cpu-clock:\n1 first 0 3\n");
	assert_contains(outcome.err, "samples of other builds of program are left out: 5");
}

static const struct {
	uint64_t kinds;
	const char *pattern;
} branch_filters[] = {
	{ PERF_SAMPLE_BRANCH_ANY, "\\A1 first 0 1 second 0 1 2\n" },
	{ PERF_SAMPLE_BRANCH_ANY_CALL, "\\Ano_lbr cycles:\n1 second 0 2\n\\z" },
};

TEST_EACH(only_stacks_with_every_kind_of_branch_are_used, branch_filters)
{
	const char *program = compile_two_functions("-g", "program");
	uint64_t first = symbol_address(program, "first"),
		 second = symbol_address(program, "second");
	given_event(.name = "cycles", .sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK,
		    .attr.branch_sample_type = branch_filters[_i].kinds);
	given_program(program, NULL, 0);
	for (uint64_t mispredicted = 0; mispredicted < 2; mispredicted++)
		given_sample(.time = 1, .ip = second,
			     .branches = WORDS(1, first, second, mispredicted));
	write_recording();
	assert_matches(BOLT(), branch_filters[_i].pattern);
}

static void given_branch_event(void)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_BRANCH_STACK,
		    .attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY);
}

TEST(branches_that_the_code_cannot_have_taken_are_an_error)
{
	const char *program = compile_two_functions("-g", "program");
	uint64_t first = symbol_address(program, "first"),
		 second = symbol_address(program, "second");
	given_branch_event();
	given_program(program, NULL, 0);
	given_sample(.time = 1, .ip = first,
		     .branches = WORDS(2, first + 1, first, 0, second, first, 0));
	write_recording();
	assert_contains(FAILURE("llvm"), "100% of the branches do not fit the code");
	assert_contains(FAILURE("bolt"), "100% of the branches do not fit the code");
}

TEST(samples_between_instructions_are_an_error)
{
	const char *program = compile_two_functions("-g", "program");
	given_program(program, NULL, 0);
	given_samples(symbol_address(program, "first") + 1, 3, 0);
	given_samples(symbol_address(program, "second"), 1, 0);
	write_recording();
	assert_contains(FAILURE("llvm"), "75% of the samples do not fit the code");
	assert_contains(FAILURE("bolt"), "75% of the samples do not fit the code");
}

TEST(events_that_count_one_thing_add_up)
{
	const char *program = compile_two_functions("-g", "program");
	const struct given_event events[] = {
		{ .name = "cpu-clock:u" },
		{ .name = "cpu-clock:ppp" },
		{ .name = "faults",
		  .attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS } },
		{ .name = "cpu_core/cycles/", .attr.config = UINT64_C(4) << 32 },
		{ .name = "cpu_atom/cycles/", .attr.config = UINT64_C(8) << 32 },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
		add_event(&events[i]);
	given_program(program, NULL, 0);
	for (int i = 0; i < (int)G_N_ELEMENTS(events); i++)
		given_sample(.time = 1, .event = i, .ip = symbol_address(program, "first"));
	write_recording();
	struct outcome all = fastreport("export", "--format", "bolt");
	assert_same_text(all.out, "no_lbr cpu-clock:ppp:\n1 first 0 2\n");
	assert_contains(all.err, "chooses another: cpu_atom/cycles/, faults\n");
	assert_same_text(BOLT("--event", "cpu-clock:u"), "no_lbr cpu-clock:u:\n1 first 0 1\n");
}

TEST(samples_without_branch_stacks_are_not_said_to_be_covered)
{
	const char *program = compile_two_functions("-g", "program");
	uint64_t first = symbol_address(program, "first");
	given_branch_event();
	given_event(.sample_type = FLAT_SAMPLE_TYPE);
	given_program(program, NULL, 0);
	given_sample(.time = 1, .ip = first, .branches = WORDS(1, first, first, 0));
	for (int i = 0; i < 3; i++)
		given_sample(.time = 1, .event = 1, .ip = first);
	write_recording();
	const char *messages = fastreport("export", "--format", "bolt").err;
	assert_contains(messages, "100.0% of the 1 samples");
	assert_contains(messages, "left out, as they have no branch stacks: 3");
}

// To LLVM, the target "a:1 b" would be two.
TEST(a_name_cannot_add_call_targets)
{
	const char *program = compile(.text = "void odd(void) __asm__(\"a:1 b\");\n"
					      "void odd(void) {}\n"
					      "int main(void) { return 0; }\n",
				      .compiler = "clang", .flags = CLANG_FLAGS " -no-pie");
	uint64_t start = symbol_address(program, "main");
	uint64_t odd = strtoull(shell_ok(NM " program | grep 'a:1 b'"), NULL, 16);
	given_branch_event();
	given_program(program, NULL, 0);
	given_sample(.time = 1, .ip = odd, .branches = WORDS(2, start, odd, 0, odd, start, 0));
	write_recording();
	assert_matches(fastreport_ok("export", "--format", "llvm"), "\\Amain:\\d+:1\n 0: 1\n\\z");
}

TEST(the_parts_of_a_function_join_it_under_its_linkage_name)
{
	const char *program =
		compile(.text = "extern \"C\" [[noreturn, gnu::cold]] void abort();\n"
				"volatile int sink;\n"
				"[[gnu::noinline]] static int scale(int x, int by) {\n"
				"	if (sink == 7)\n"
				"		abort();\n"
				"	return x * by + sink; }\n"
				"int main() {\n"
				"	auto twice = [](int x) __attribute__((noinline)) {\n"
				"		return scale(x, 2); };\n"
				"	return twice(sink); }\n",
			.compiler = "g++", .flags = "-x c++ -O2 -g -no-pie");
	given_program(program, NULL, 0);
	for (const char *const *line =
		     split_lines(shell_ok(NM " program | grep ' t _Z' | grep -v cold"));
	     *line; line++)
		given_samples(strtoull(*line, NULL, 16), 4, 0);
	write_recording();
	assert_matches(shell_ok(NM " program"), "_ZL5scaleii\\.constprop\\.0\\.cold$");
	const char *text = fastreport_ok("export", "--format", "llvm");
	assert_matches(text, "^_ZL5scaleii:\\d+:0\n( 0: 0\n)? 1: 4\n 2: 0\n 3: 0\n");
	assert_matches(text, "^_ZZ4mainENKUliE_clEi:\\d+:0\n 1: 4\n");
}

// The magic, the version, 0, and the start of the first section.
static const struct {
	const char *gcc, *start;
} gcc_versions[] = {
	{ "11", "67636461 00000001 00000000 aa000000 00000006 00000002 00000001 00000000" },
	{ "15", "67636461 00000002 00000000 aa000000 00000013 00000002 00000001 00000600" },
	{ "16", "67636461 00000003 00000000 a8000000 00000003 00000000 00000003 00000000" },
};

TEST(each_gcc_gets_its_version_of_the_file)
{
	const char *program = compile_two_functions("-g", "program");
	given_program(program, NULL, 0);
	given_samples(symbol_address(program, "first"), 3, 0);
	write_recording();
	for (size_t i = 0; i < G_N_ELEMENTS(gcc_versions); i++) {
		fastreport_ok("export", "--format", "gcc", "--gcc-version", gcc_versions[i].gcc,
			      "-o", "ours");
		assert_contains(run_ok("od", "-An", "-tx4", "-w32", "-N32", "ours"),
				gcc_versions[i].start);
	}
}

TEST(the_bytes_are_the_same_for_any_number_of_jobs)
{
	step_through("gcc", "-O2 -g");
	run_ok(stepper_path(), "perf.data", "0", "20", "./program", "80");
	shell_ok("for format in llvm gcc bolt; do"
		 "  fastreport export --format $format --jobs 1 -o one &&"
		 "  fastreport export --format $format --jobs 5 -o five && cmp one five || exit; "
		 "done");
}

// Those of two instructions in the line after main's first. Each is sampled 3 times.
static const struct {
	const char *format, *option;
	unsigned discriminators[2];
	const char *expected;
} packings[] = {
	// Block 1, unrolled 4 times; and block 40.
	{ "llvm", "--jobs=1", { 2 | 8 << 7, 0x40 | 8 << 1 | 1 << 7 }, " 1.1: 12\n 1.40: 3\n" },
	// Two copies of block 2, the second of them vectorised by 4. A place, 0 targets, a count.
	{ "gcc",
	  "--gcc-version=16",
	  { 2 | 1 << 15, 2 | 4 << 8 | 2 << 15 },
	  "\2\0\1\0\0\0\0\0\17\0\0" },
};

TEST_EACH(packed_discriminators_give_the_count_of_the_source, packings)
{
	const char *text = format(
		"int main(void) { __asm__(\""
		".loc 1 2 0 discriminator %u; nop; .loc 1 2 0 discriminator %u; nop; .loc 1 3"
		"\"); }",
		packings[_i].discriminators[0], packings[_i].discriminators[1]);
	bool is_gcc = strcmp(packings[_i].format, "gcc") == 0;
	const char *program = compile(.text = text, .compiler = is_gcc ? "gcc" : "clang",
				      .flags = "-O2 -gdwarf-4 -no-pie");
	given_program(program, NULL, 0);
	given_samples(symbol_address(program, "main"), 3, 0);
	given_samples(symbol_address(program, "main") + 1, 3, 0);
	write_recording();
	struct outcome outcome =
		fastreport("export", "--format", packings[_i].format, packings[_i].option);
	size_t size = is_gcc ? 12 : strlen(packings[_i].expected);
	ck_assert_msg(memmem(outcome.out, outcome.out_size, packings[_i].expected, size), "%s%s",
		      outcome.out, outcome.err);
}

// --emit-relocs also keeps the relocations of the DWARF, whose offsets can be those of the GOT's
// slots.
TEST(a_stub_keeps_its_name_in_a_binary_that_was_linked_for_bolt)
{
	const char *program = compile(.text = "#include <stdlib.h>\n"
					      "__asm__(\".section .debug_filler; .rept 4096; .quad "
					      "main; .endr; .text\");\n"
					      "int main(void) { return rand(); }\n",
				      .flags = "-O2 -Wl,--emit-relocs");
	given_program(program, NULL, 0);
	given_samples(
		BASE + strtoull(shell_ok("objdump -d program | grep '<rand@plt>:'"), NULL, 16), 1,
		0);
	write_recording();
	assert_same_text(BOLT(), "no_lbr cpu-clock:\n1 rand@PLT 0 1\n");
	assert_contains(fastreport_ok("report"), "rand@plt");
}

static const char *const other_cpus[] = { "aarch64-linux-gnu-gcc", "i686-linux-gnu-gcc" };

TEST_EACH(the_code_of_other_cpus_is_counted_too, other_cpus)
{
	const char *program = compile(.text = two_functions, .compiler = other_cpus[_i],
				      .flags = "-O2 -g -shared");
	given_program(program, build_id_of(program), 0);
	given_samples(BASE + symbol_address(program, "second"), 3, 0);
	write_recording();
	assert_matches(fastreport_ok("export", "--format", "llvm", "--binary", program),
		       "\\Asecond:[1-9]\\d*:0\n( \\d: 0\n)* \\d: 3\n( \\d: 0\n)*\\z");
}
