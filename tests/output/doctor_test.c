// `fastreport doctor`: the shares, the causes, the files to blame, and whether its remedies work.
#include <jansson.h>

#include "support/given.h"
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
	assert_contains(fastreport_ok("doctor"), "`--call-graph dwarf,20480`");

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

TEST(a_recording_without_samples_has_no_shares)
{
	write_recording();
	ck_assert_str_eq(fastreport_ok("doctor"), "perf.data: 0 samples\n");
	ck_assert(json_is_null(
		json_object_get(json_object_get(diagnose(), "stacks"), "complete_share")));
}
