// Each row of the table works as a sort key, a field of `script` and a label of a saved profile.
#include "support/command.h"
#include "support/given.h"

#define KIB (UINT64_C(1) << 10)
#define LATENCIES(instruction, retire) ((uint64_t)(instruction) << 32 | (uint64_t)(retire) << 48)
#define ALL_FIELDS                                                                                 \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT |                     \
	 PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)

static void given_cgroup(uint64_t time, uint64_t id, const char *path)
{
	struct {
		uint64_t id;
		char path[16];
	} body = { .id = id };
	g_strlcpy(body.path, path, sizeof(body.path));
	given_record(.time = time, .type = PERF_RECORD_CGROUP, .body = &body, .size = sizeof(body));
}

// Three samples of one kind, two of another, and one with nothing to tell. They weigh 60, 30 and
// 10%.
static void given_labelled_samples(void)
{
	given_event(.sample_type = CHAIN_SAMPLE_TYPE | ALL_FIELDS);
	given_comm(.time = 1, .name = "app");
	given_cgroup(2, 7, "/web");
	given_cgroup(3, 8, "/db");
	for (uint64_t i = 0; i < 3; i++)
		given_sample(.time = 10 + i, .ip = 0x10, .period = 20, .cgroup = 7,
			     .weight = 70000 | LATENCIES(5, 2), .data_page_size = 4 * KIB,
			     .code_page_size = 2 * KIB * KIB);
	for (uint64_t i = 0; i < 2; i++)
		given_sample(.time = 20 + i, .ip = 0x10, .period = 15, .cgroup = 8,
			     .weight = 11 | LATENCIES(300, 9), .data_page_size = KIB * KIB * KIB,
			     .code_page_size = 64 * KIB);
	given_sample(.time = 30, .ip = 0x10, .period = 10);
	write_recording();
}

#define REPORT "report --stdio --no-children -g none -q"

static const struct {
	const char *dimension, *key, *rows[3];
} keys[] = {
	{ "cgroup", "cgroup", { "/web", "/db", "N/A" } },
	{ "weight", "weight", { "210000", "22", "0" } },
	{ "weight", "local_weight", { "70000", "11", "0" } },
	{ "ins_lat", "ins_lat", { "15", "600", "0" } },
	{ "ins_lat", "local_ins_lat", { "5", "300", "0" } },
	{ "retire_lat", "retire_lat", { "6", "18", "0" } },
	{ "retire_lat", "local_retire_lat", { "2", "9", "0" } },
	{ "data_page_size", "data_page_size", { "4K", "1024M", "N/A" } },
	{ "code_page_size", "code_page_size", { "2M", "64K", "N/A" } },
};

TEST_EACH(a_key_has_the_same_rows_in_a_recording_and_its_saved_profile, keys)
{
	given_labelled_samples();
	const char *const *rows = keys[_i].rows;
	const char *expected =
		format("60.00%% %s\n30.00%% %s\n10.00%% %s\n", rows[0], rows[1], rows[2]);
	assert_same_text(squeeze(shell_ok("fastreport " REPORT " -s %s", keys[_i].key)), expected);
	fastreport_ok("merge", "perf.data", "--keep", keys[_i].dimension, "-o", "saved.pb.gz");
	assert_same_text(
		squeeze(shell_ok("fastreport " REPORT " -s %s -i saved.pb.gz", keys[_i].key)),
		expected);
}

TEST(a_saved_profile_says_how_to_keep_what_it_lacks)
{
	given_labelled_samples();
	fastreport_ok("merge", "perf.data", "-o", "saved.pb.gz");
	struct outcome outcome = fastreport("report", "-s", "local_weight", "-i", "saved.pb.gz");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "save it with --keep weight\n");
}

TEST(threads_whose_names_differ_only_in_digits_can_share_a_row)
{
	static const char *const names[] = { "pool-1-w23", "pool-20-w4", "pool--w", "7z" };
	for (int32_t i = 0; i < 4; i++) {
		given_comm(.time = 1, .tid = 1 + i, .name = names[i]);
		given_sample(.time = 2, .tid = 1 + i, .ip = 0x10);
	}
	write_recording();
	assert_same_text(squeeze(shell_ok("fastreport " REPORT " -s comm_nodigit")),
			 "50.00% pool-<N>-w<N>\n25.00% <N>z\n25.00% pool--w\n");
}

TEST(a_plain_weight_has_64_bits_and_no_latencies)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_WEIGHT);
	given_sample(.ip = 0x10, .weight = UINT64_C(5) << 32);
	write_recording();
	assert_same_text(squeeze(shell_ok("fastreport " REPORT " -s local_weight,local_ins_lat")),
			 "100.00% 21474836480 0\n");
}

#define FIELDS "code_page_size,data_page_size,cgroup,retire_lat,ins_lat,weight"

TEST(fields_come_in_one_order_however_they_are_typed)
{
	given_labelled_samples();
	assert_same_text(
		squeeze(shell_ok("fastreport script -G -F ip," FIELDS " | uniq")),
		"70000 5 2 /web 10 4K 2M\n11 300 9 /db 10 1024M 64K\n0 0 0 unknown 10 N/A N/A\n");
	assert_same_text(shell_ok("fastreport script -F cgroup,weight -F -weight | uniq"),
			 " /web\n /db\n unknown\n");
}

TEST(a_field_that_was_not_recorded_names_the_flag_that_records_it)
{
	given_sample(.ip = 0x10);
	write_recording();
	struct outcome outcome = fastreport("script", "-F", "+cgroup");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "Cannot print 'cgroup' field. Record with --all-cgroups");
}

// Each round makes a cgroup and samples all so far; there are enough rounds for several chunks.
TEST(cgroups_that_are_made_during_a_recording_have_their_paths)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_CGROUP);
	uint64_t time = 1;
	for (uint64_t id = 1; id <= 100; id++) {
		given_cgroup(time++, id, format("/%d", (int)id));
		for (uint64_t i = 0; i < 1000; i++)
			given_sample(.time = time++, .ip = 0x10, .cgroup = 1 + i % id);
		given_round();
	}
	write_recording();
	const char *counted =
		shell_ok("fastreport script -F cgroup --jobs 3 | sort | uniq -c | sort");
	ck_assert_uint_eq(count_occurrences(counted, " /"), 100);
	assert_lacks(counted, "unknown");
	assert_same_text(
		squeeze(shell_ok("fastreport " REPORT " -F sample,cgroup --jobs 3 | sort -k2")),
		squeeze(shell_ok("sort -k2 <<<'%s'", counted)));
}

// Where perf is too old for some fields, the others are compared.
TEST_LOOP(keys_and_fields_equal_perfs, UNLESS_SANITIZED(perf_count()))
{
	const char *perf = require_perf(_i);
	given_labelled_samples();
	bool has_all = shell("%s script -F retire_lat,cgroup", perf).status == 0;
	const char *fields = has_all ? FIELDS : "code_page_size,data_page_size,ins_lat,weight";
	const char *const commands[] = {
		format("script -F comm,ip,%s", fields),
		format("script -G -F comm,addr,ip,%s", fields),
		REPORT
		" -s cgroup,weight,local_weight,ins_lat,local_ins_lat,code_page_size | xargs",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		assert_same_text(shell_ok("fastreport %s", commands[i]),
				 shell_ok("%s %s", perf, commands[i]));
}
