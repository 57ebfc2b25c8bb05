// `fastreport doctor`: the shares, the causes, the files to blame, and whether its remedies work.
#include <jansson.h>

#include "support/given.h"
#include "support/names.h"
#include "support/stacks.h"

#define ID_OF(digit) "0000000000000000000000000000000000000" #digit #digit #digit

static json_t *diagnose(void)
{
	json_t *all = keep(json_loads(fastreport_ok("doctor", "--json"), 0, NULL));
	ck_assert_ptr_nonnull(all);
	return all;
}

static json_t *finding(json_t *all, const char *cause)
{
	json_t *findings = json_object_get(all, "findings");
	for (size_t i = 0; i < json_array_size(findings); i++) {
		json_t *found = json_array_get(findings, i);
		if (g_str_equal(json_string_value(json_object_get(found, "cause")), cause))
			return found;
	}
	ck_abort_msg("no %s in %s", cause, json_dumps(all, 0));
}

static json_int_t number(json_t *object, const char *key)
{
	ck_assert(json_is_integer(json_object_get(object, key)));
	return json_integer_value(json_object_get(object, key));
}

static const char *first_file(json_t *found, const char *key)
{
	json_t *file = json_array_get(json_object_get(found, "files"), 0);
	return json_string_value(json_object_get(file, key)) ?: "";
}

static void given_samples(unsigned count, uint64_t ip)
{
	for (unsigned i = 0; i < count; i++)
		given_sample(.time = 10 + i, .ip = ip, .sp = 0x7000, .stack = WORDS(0));
}

TEST(missing_files_are_ranked_by_the_samples_that_they_cost)
{
	given_event(.sample_type = DWARF_SAMPLE_TYPE);
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/gone/a\033[1m\xff.so",
		   .build_id = ID_OF(1));
	given_mmap(.time = 1, .start = 0x2000, .size = 0x1000, .path = "/gone/b.so",
		   .build_id = ID_OF(2));
	given_samples(1, 0x1010);
	given_samples(6, 0x2010);
	given_samples(3, 0x9000);
	write_recording();
	const char *text = fastreport_ok("doctor");
	assert_contains(squeeze(text),
			"0.00% of 10 unwound stacks are complete.\n"
			"30.00% 3 address not mapped\n"
			"70.00% 7 file missing\n"
			"file missing: costs callers and names in 7 samples (70.00%)\n"
			"60.00% 6 /gone/b.so\nbuild id " ID_OF(
				2) "\n"
				   "10.00% 1 /gone/a\\x1b[1m\\xff.so\nbuild id " ID_OF(1) "\n");
	assert_same_text(fastreport_ok("doctor", "--jobs", "16", "--split", "cpu"), text);

	json_t *all = diagnose(), *missing = finding(all, "file_missing");
	ck_assert_int_eq(number(json_object_get(all, "stacks"), "incomplete"), 10);
	ck_assert_int_eq(number(missing, "samples"), 7);
	ck_assert_str_eq(first_file(missing, "build_id"), ID_OF(2));
}

TEST(a_rebuilt_file_is_shown_with_both_build_ids)
{
	const char *program = compile(.source = "callback.c"), *recorded = build_id_of(program);
	record_with_sampler(.argv = STRINGS(program));
	compile(.source = "callback.c", .flags = "-O1");
	json_t *differs = finding(diagnose(), "build_id_differs");
	ck_assert_str_eq(first_file(differs, "path"), program);
	ck_assert_str_eq(first_file(differs, "build_id"), recorded);
	ck_assert_str_eq(first_file(differs, "found_build_id"), build_id_of(program));
}

TEST(the_suggested_stack_size_is_enough_and_not_much_more)
{
	// At most 60 frames of 304 bytes.
	const char *const *argv = STRINGS(compile(.source = "deep.c"), "100");
	record_with_sampler(.argv = argv, .stack_size = 4096);
	json_t *too_small = finding(diagnose(), "stack_copy_too_small");
	ck_assert_int_eq(number(too_small, "samples"),
			 count_ends(find_stacks(), STACK_COPY_TOO_SMALL));
	ck_assert_int_eq(number(too_small, "suggested_stack_size"), 20480);
	assert_matches(fastreport_ok("doctor"),
		       "(?s)`--call-graph dwarf,20480`.*`fastreport\\s+record`");
	assert_lacks(fastreport_ok("doctor"), "least 100%");
	assert_lacks(fastreport_ok("doctor", "--stitch"), "--stitch");

	record_with_sampler(.argv = argv, .stack_size = 20480);
	assert_contains(fastreport_ok("doctor"), "\n100.00% of ");
	assert_contains(fastreport_ok("doctor", "--max-stack", "5"), "have over 5 frames");
}

static const struct {
	const char *flags, *cause;
} builds[] = {
	{ "-O2 -s", "symbols_stripped" },
	{ "-O2", "no_debug_info" },
};

TEST_EACH(missing_debug_data_is_named_with_the_build_id_to_install, builds)
{
	const char *program = compile(.source = "callback.c", .flags = builds[_i].flags);
	record_with_sampler(.argv = STRINGS(program));
	ck_assert_str_eq(first_file(finding(diagnose(), builds[_i].cause), "build_id"),
			 build_id_of(program));
}

TEST(recorded_chains_get_findings_of_their_own)
{
	int flat = given_event(.name = "flat", .sample_type = FLAT_SAMPLE_TYPE);
	int chains = given_event();
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "//anon");
	given_mmap(.time = 1, .kernel = true, .path = "[kernel.kallsyms]_text");
	given_sample(.time = 2, .event = flat, .kernel = true, .ip = 0xffffffff81000010);
	given_sample(.time = 3, .event = chains, .ip = 0x1010,
		     .chain = WORDS(PERF_CONTEXT_USER, 0x1010, 0x1020, 0x42));
	given_string_feature(GIVEN_OSRELEASE, "1.0-elsewhere");
	write_recording();
	json_t *all = diagnose();
	ck_assert_int_eq(number(json_object_get(all, "stacks"), "unwound"), 0);
	ck_assert_uint_eq(json_array_size(json_object_get(all, "findings")), 4);
	for (const char *const *cause = STRINGS("no_call_graph", "broken_frame_pointers",
						"no_jit_names", "kernel_addresses_hidden");
	     *cause; cause++)
		ck_assert_int_eq(number(finding(all, *cause), "samples"), 1);
}

static const char *remedy(const char *cause)
{
	return json_string_value(json_object_get(finding(diagnose(), cause), "remedy"));
}

// The first CPU's idle task is called from code that ran at boot.
TEST(kernel_code_outside_its_mapping_is_not_called_hidden)
{
	given_mmap(.time = 1, .kernel = true, .start = 0xffffffff81000000, .size = 0x1000,
		   .path = "[kernel.kallsyms]_text");
	given_sample(.time = 2, .kernel = true,
		     .chain = WORDS(PERF_CONTEXT_KERNEL, 0xffffffff83000000, 0xffffffff83000100));
	write_recording();
	assert_lacks(fastreport_ok("doctor"), "hidden");
	assert_contains(remedy("outside_kernel_mappings"), "`--kallsyms`");
}

#define BASE 0x100000
#define LIBRARY "-O2 -g -shared -fPIC "
#define SOURCE                                                                                     \
	"static inline int twice(volatile int *x) { return *x + *x; }\n"                           \
	"int work(int *x) { return twice(x); }\n"                                                  \
	"int start_thread(int *x) { return work(x) + 1; }\n"                                       \
	"__asm__(\".section .text.other\\n.type bare, %function\\nbare: nop\\n.size bare, . - "    \
	"bare\\n\""                                                                                \
	"\".fill 64\\n.text\");\n"

static void record_in_library(const char *function, uint64_t offset)
{
	given_mmap(.time = 1, .start = BASE, .size = BASE, .path = scratch_path("lib.so"));
	given_sample(.time = 2,
		     .chain = WORDS(PERF_CONTEXT_USER,
				    BASE + offset_of_symbol("lib.so", function) + offset));
}

static const struct {
	const char *flags, *command, *function;
	uint64_t offset;
	const char *cause, *reason;
} flaws[] = {
	{ "", "true", "work", 0, "chain_ends_early", "" },
	{ "", "true", "bare", 0, "partial_debug_info", "" },
	{ "", "true", "bare", 32, "no_symbol", "" },
	{ "-gsplit-dwarf", "rm *.dwo", "work", 0, "debug_file_missing", ".dwo" },
	{ "", "cp lib.so twin.so && dwz -m shared.dwz lib.so twin.so && rm shared.dwz", "work", 0,
	  "debug_file_missing", "it needs shared.dwz" },
	{ "", "printf %064d 1 >junk; objcopy --update-section .debug_info=junk lib.so", "work", 0,
	  "debug_info_damaged", "" },
	{ "", "printf %064d 1 >junk; objcopy --update-section .debug_line=junk lib.so", "work", 0,
	  "debug_info_damaged", "" },
};

TEST_EACH(a_flaw_in_a_file_with_symbols_is_found, flaws)
{
	require_tool("dwz");
	compile(.text = SOURCE, .flags = format(LIBRARY "%s", flaws[_i].flags), .output = "lib.so");
	shell_ok("%s", flaws[_i].command);
	record_in_library(flaws[_i].function, flaws[_i].offset);
	write_recording();
	json_t *found = finding(diagnose(), flaws[_i].cause);
	ck_assert_str_eq(first_file(found, "path"), scratch_path("lib.so"));
	assert_contains(first_file(found, "reason"), flaws[_i].reason);
}

TEST(nothing_is_found_only_while_no_sample_lacks_anything)
{
	compile(.text = SOURCE, .flags = LIBRARY, .output = "lib.so");
	record_in_library("start_thread", 0);
	write_recording();
	assert_contains(fastreport_ok("doctor"), "Found nothing");
	shell_ok("truncate -s -8 perf.data");
	assert_lacks(fastreport_ok("doctor"), "Found nothing");
	given_lost_samples(.time = 3, .count = 7);
	write_recording();
	ck_assert_int_eq(number(finding(diagnose(), "samples_lost"), "samples"), 7);
	assert_lacks(remedy("samples_lost"), "-m");
}

TEST(folded_functions_are_found)
{
	compile(.text = "int work(int x) { return x * 77; } int twin(int x) { return x * 77; }",
		.flags = LIBRARY
		"-ffunction-sections -fno-ipa-icf -fvisibility=hidden -fuse-ld=gold "
		"-Wl,--icf=all",
		.output = "lib.so");
	record_in_library("work", 0);
	write_recording();
	assert_contains(remedy("identical_code"), "--icf=none");
}

TEST(only_a_process_can_lack_user_frames)
{
	given_event(.attr.exclude_callchain_user = 1);
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/app");
	given_sample(.time = 2, .kernel = true, .ip = 0xffffffff81000010);
	given_sample(.time = 3, .pid = IDLE_PID, .kernel = true, .ip = 0xffffffff81000010);
	write_recording();
	ck_assert_int_eq(number(finding(diagnose(), "no_user_frames"), "samples"), 1);
	assert_contains(remedy("no_user_frames"), "--kernel-callchains");
}

TEST(samples_in_exec_and_unreadable_ones_are_found)
{
	given_event(.sample_type = DWARF_SAMPLE_TYPE);
	given_sample(.time = 2, .kernel = true, .ip = 0xffffffff81000010, .sp = 0x7000);
	given_record(.type = PERF_RECORD_SAMPLE, .body = (uint64_t[64]){ given_event_id(0) },
		     .size = 512);
	write_recording();
	ck_assert_int_eq(number(finding(diagnose(), "in_exec"), "samples"), 1);
	ck_assert_int_eq(number(finding(diagnose(), "samples_unreadable"), "samples"), 1);
}

static void given_generated_code(int32_t pid, const char *thread)
{
	given_comm(.time = 1, .pid = pid, .name = thread);
	given_mmap(.time = 1, .pid = pid, .start = 0x1000, .size = 0x1000, .path = "//anon");
	given_sample(.time = 2, .pid = pid, .ip = 0x1010);
}

static const struct {
	const char *thread, *advice;
} runtimes[] = {
	{ "python3.12", "-X perf" },	 { "node", "--perf-basic-prof" },
	{ "java", "DumpPerfMapAtExit" }, { "dotnet", "DOTNET_PerfMapEnabled" },
	{ "luajit", "its map" },
};

TEST_EACH(advice_is_for_the_runtime_that_has_the_finding, runtimes)
{
	given_generated_code(INT32_MAX, runtimes[_i].thread);
	given_comm(.time = 3, .name = "java");
	given_sample(.time = 4, .ip = 0x1010);
	write_recording();
	const char *text = remedy("no_jit_names");
	for (size_t i = 0; i + 1 < G_N_ELEMENTS(runtimes); i++)
		ck_assert_int_eq(strstr(text, runtimes[i].advice) != NULL, i == (size_t)_i);
	assert_contains(text, runtimes[_i].advice);
}

TEST(code_that_a_jvm_s_map_lacks_tells_that_it_has_freed_some)
{
	given_generated_code(77, "java");
	write_recording();
	shell_ok("mkdir tmp && echo '1800 20 int A.f()' >tmp/perf-77.map");
	assert_contains(fastreport_ok("doctor", "--symfs", "."), "-XX:-MethodFlushing");
}

TEST(an_ambiguous_map_gets_only_the_advice_that_was_not_followed)
{
	given_generated_code(77, "node");
	given_command_line("perf record -k mono node");
	write_recording();
	shell_ok("mkdir tmp && printf '1000 20 f\\n1000 20 g\\n' >tmp/perf-77.map");
	const char *text = fastreport_ok("doctor", "--symfs", ".");
	assert_contains(text, "node --perf-prof");
	assert_lacks(text, "-k mono");
}

TEST(a_file_is_listed_once_with_the_reason_and_no_given_option_is_advised)
{
	compile(.text = SOURCE, .flags = LIBRARY, .output = "lib.so");
	for (int32_t pid = 1; pid <= 3; pid++) {
		given_mmap(.time = 1, .pid = pid, .start = 0x1000, .size = 0x1000,
			   .path = scratch_path("lib.so"), .inode = (uint64_t)pid);
		given_sample(.time = 2, .pid = pid, .ip = 0x1010);
	}
	write_recording();
	json_t *found = finding(diagnose(), "build_id_differs");
	ck_assert_uint_eq(json_array_size(json_object_get(found, "files")), 1);
	assert_contains(first_file(found, "reason"), "is not the file that had the path");
	assert_contains(remedy("build_id_differs"), "--symfs");
	assert_lacks(shell_ok("mkdir root && fastreport doctor --symfs root"), "--symfs");
	shell_ok("rm lib.so && ln -s lib.so lib.so");
	assert_contains(first_file(finding(diagnose(), "file_unreadable"), "reason"), "Too many");
}

TEST_LOOP(unmapped_addresses_are_blamed_on_what_the_recording_shows, 4)
{
	bool lost = _i & 1, timed_out = _i & 2;
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/app",
		   .misc = timed_out ? PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT : 0);
	if (lost)
		given_lost(.time = 2, .count = 1);
	given_sample(.time = 3, .ip = 0x9000);
	write_recording();
	const char *text = remedy("address_not_mapped");
	ck_assert_int_eq(strstr(text, "`-m`") != NULL, lost);
	ck_assert_int_eq(strstr(text, "--proc-map-timeout") != NULL, timed_out);
	ck_assert_int_eq(strstr(fastreport("report").err, "--proc-map-timeout") != NULL, timed_out);
}

static const char *const json_commands[] = {
	"doctor --json",
	"export --format json -s comm,dso,sym",
	"export --format firefox",
};

TEST_EACH(no_json_passes_controls_to_a_terminal, json_commands)
{
	given_event(.name = "event\302\233");
	given_comm(.time = 1, .name = "thread\302\233");
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/gone\302\2331m");
	given_sample(.time = 2, .ip = 0x1010);
	write_recording();
	const char *text = shell_ok("fastreport %s | zcat -f", json_commands[_i]);
	assert_contains(text, "gone");
	assert_lacks(text, "\302\233");
}

TEST(a_recording_without_samples_has_no_shares)
{
	write_recording();
	ck_assert_str_eq(fastreport_ok("doctor"), "perf.data: 0 samples\n");
	ck_assert(json_is_null(
		json_object_get(json_object_get(diagnose(), "stacks"), "complete_share")));
}
