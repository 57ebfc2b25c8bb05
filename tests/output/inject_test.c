// `inject`: what its output keeps, what it drops, and that it never costs the user a file.
#include <sys/stat.h>

#include "support/given.h"
#include "support/sampled.h"

#define CONVERT "fastreport inject --convert-callchain"
#define EVERYTHING "script --ns -F +pid,+srcline,+dsoff --show-task-events --show-mmap-events"

static bool file_holds(const char *path, const void *bytes, size_t count)
{
	size_t size;
	const char *contents = read_file(path, &size);
	return memmem(contents, size, bytes, count);
}

static void assert_same_views(const char *views, const char *in, const char *out)
{
	assert_same_text(shell_ok("fastreport %s --strict -i %s", views, out),
			 shell_ok("fastreport %s -i %s", views, in));
}

static void record_programs(void)
{
	static const char *const names[] = { "callback", "signals", "deep" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		record_with_sampler(.argv = STRINGS(compile(.source = format("%s.c", names[i]),
							    .output = names[i])),
				    .output = format("%s.data", names[i]));
}

static const char *recording_of(const char *program)
{
	return format("%s/%s.data", shared_fixture("inject-recordings", record_programs), program);
}

static const struct {
	const char *program, *command;
} conversions[] = {
	{ "callback", CONVERT " -i %s -o out" },
	{ "signals", CONVERT " -i %s -o out -b" },
	{ "deep", CONVERT " -i %s -o out -z" },
	{ "deep", CONVERT " -i %s -b > out" },
	{ "signals", "fastreport inject -z -i %s | " CONVERT " -i - -o out" },
	{ "callback", CONVERT " -i %s | " CONVERT " -z -i - -o - | cat > out" },
};

TEST_EACH(our_views_of_input_and_output_are_the_same, conversions)
{
	const char *in = recording_of(conversions[_i].program);
	shell_ok(conversions[_i].command, in);
	assert_contains(fastreport_ok("script", "-i", "out"), " main+");
	assert_same_views(EVERYTHING, in, "out");
	assert_same_views("script --max-stack 3", in, "out");
	assert_same_views("report --stdio -g graph,0,caller,address", in, "out");
}

TEST(an_incomplete_stack_stays_known_as_such)
{
	struct outcome before = fastreport("script", "-i", recording_of("deep"));
	assert_contains(before.err, "stack copy too small");
	shell_ok(CONVERT " -i %s -o perf.data", recording_of("deep"));
	assert_same_text(fastreport("script").err, before.err);
}

TEST(stitched_stacks_stay_whole_and_marked)
{
	shell_ok(CONVERT " --stitch -i %s -o perf.data", recording_of("deep"));
	assert_contains(fastreport_ok("script"), "# stitched\n");
	assert_same_text(fastreport_ok("script"),
			 fastreport_ok("script", "--stitch", "-i", recording_of("deep")));
	for (const char *const *limit = STRINGS("2", "8", "9", "30"); *limit; limit++)
		assert_same_text(fastreport_ok("script", "--max-stack", *limit),
				 fastreport_ok("script", "--max-stack", *limit, "--stitch", "-i",
					       recording_of("deep")));
}

TEST(stacks_are_kept_whole_unless_a_limit_is_given)
{
	const char *source =
		"#include <time.h>\n"
		"int down(int n) { while (!n && clock() < 20000); return n ? down(n - 1) : 0; }\n"
		"int main(void) { return down(200); }\n";
	record_with_sampler(.argv = STRINGS(compile(.text = source, .flags = "-O0")),
			    .stack_size = 16384);
	shell_ok(CONVERT " -o whole && " CONVERT " -o cut --max-stack 100");
	assert_contains(fastreport_ok("script", "-i", "whole", "--max-stack", "300"), " main+");
	assert_same_views("script", "perf.data", "whole");
	assert_same_text(fastreport_ok("script", "-i", "cut"),
			 fastreport_ok("script", "--max-stack", "100"));
}

TEST(the_output_is_the_same_for_any_jobs)
{
	const char *command = format(CONVERT " -z -b -i %s", recording_of("deep"));
	shell_ok("%s --jobs 1 -o a && %s --jobs 5 --split cpu -o b && cmp a b", command, command);
	shell_ok("%s --jobs 1 > a && %s --jobs 5 > b && cmp a b", command, command);
}

TEST(a_secret_on_the_stack_is_nowhere_in_the_output)
{
	const char *source = "#include <string.h>\n#include <time.h>\n"
			     "int main(int argc, char **argv) {\n"
			     "  char secret[32]; strcpy(secret, \"correct-horse\");\n"
			     "  while (clock() < 20000); }\n";
	record_with_sampler(.argv = STRINGS(compile(.text = source, .flags = "-O0")));
	ck_assert(file_holds("perf.data", "correct-horse", 13));
	shell_ok(CONVERT " -o file && " CONVERT " > pipe");
	ck_assert(!file_holds("file", "correct-horse", 13));
	ck_assert(!file_holds("pipe", "correct-horse", 13));
}

// At a function's first byte, the return address is the top word of the stack.
TEST(a_word_that_is_taken_for_a_caller_is_not_kept)
{
	const char *program = compile(.text = "int main(void) {}", .flags = "-no-pie");
	uint64_t main = g_ascii_strtoull(shell_ok(NM " program | grep ' main$'"), NULL, 16);
	given_event(.sample_type = DWARF_SAMPLE_TYPE);
	given_mmap(.start = 0x400000, .size = 0x2000, .path = program, .v1 = true);
	given_sample(.time = 1, .ip = main, .sp = 0x7000, .stack = WORDS(0x21746572636573));
	given_sample(.time = 2, .ip = main, .sp = 0x7000, .stack = WORDS(UINT64_MAX));
	write_recording();
	shell_ok(CONVERT " -o out");
	ck_assert(!file_holds("out", "ecret!", 6));
	ck_assert_uint_eq(count_occurrences(fastreport_ok("script"), " 0 [unknown]"), 2);
	assert_same_views("script", "perf.data", "out");
}

TEST(no_stack_copy_slips_through_in_an_odd_sample)
{
	const uint64_t secret = 0x5ec2e75ec2e7;
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_STACK_USER);
	given_event(.sample_type = DWARF_SAMPLE_TYPE);
	given_sample(.time = 1, .ip = 0x10, .stack = WORDS(secret));
	given_sample(.time = 2, .event = 1, .ip = 0x20, .misc = PERF_RECORD_MISC_GUEST_USER,
		     .sp = secret, .stack = WORDS(secret));
	const uint64_t of_unknown_event[] = { 77, secret };
	given_record(.type = PERF_RECORD_SAMPLE, .body = of_unknown_event, .size = 16);
	write_recording();
	assert_contains(shell(CONVERT " -o out").err, "may hold a stack copy: 1");
	ck_assert(!file_holds("out", &secret, sizeof(secret)));
	assert_same_views("script -G", "perf.data", "out");
}

TEST(interrupt_registers_go_with_the_stack_copy)
{
	given_event(.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT |
				   PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR,
		    .attr.sample_regs_intr = 3);
	const uint64_t header = PERF_RECORD_SAMPLE | (uint64_t)PERF_RECORD_MISC_USER << 32;
	const uint64_t secret = 0x5ec2e75ec2e7, physical = 0x9e9e9e9e9e9e;
	const uint64_t with[] = { header | 64UL << 48, 0x10, 0, 42, 2, secret, secret, physical };
	const uint64_t without[] = { header | 48UL << 48, 0x20, 0, 43, 0, physical };
	given_bytes(with, sizeof(with));
	given_bytes(without, sizeof(without));
	write_recording();
	shell_ok(CONVERT " -o out");
	ck_assert(!file_holds("out", &secret, sizeof(secret)));
	ck_assert(file_holds("out", (uint64_t[]){ 42, physical }, 16));
	ck_assert(file_holds("out", (uint64_t[]){ 43, physical }, 16));
	ck_assert_str_eq(squeeze(fastreport_ok("script", "-F", "weight", "--strict", "-i", "out")),
			 squeeze("42\n43\n"));
}

// Each byte before the copy takes each of these values, in a sample of its own.
TEST(no_stack_copy_slips_through_in_a_damaged_sample)
{
	static const uint8_t values[] = { 0, 3, 10, 24, 26, 71, 200, 0xe9, 0xff };
	const uint64_t secret = 0x5ec2e75ec2e7;
	const size_t head = 240, count = 4 * head * sizeof(values);
	given_event(.sample_type = DWARF_SAMPLE_TYPE, .attr.sample_stack_user = 128);
	given_event(.sample_type = FLAT_SAMPLE_TYPE);
	for (uint64_t i = 0; i < count; i++)
		given_sample(.time = 1 + i, .ip = 0x10, .sp = 0x7000,
			     .stack = WORDS(secret, 0, 0, 0, 0, secret));
	size_t size, sample_size = given_data_size() / count;
	char *bytes = (char *)read_file(write_recording(), &size);
	char *samples = bytes + ((uint64_t *)bytes)[5]; // The data's offset.
	for (size_t i = 0; i < count / 4; i++)
		samples[4 * i * sample_size + i % head] = (char)values[i / head];
	ck_assert(g_file_set_contents("perf.data", bytes, (gssize)size, NULL));
	shell_ok(CONVERT " -o out");
	ck_assert(!file_holds("out", &secret, sizeof(secret)));
	ck_assert_uint_gt(count_occurrences(fastreport_ok("script", "-G", "-i", "out"), "\n"),
			  count * 9 / 10);
}

TEST(all_other_fields_records_and_features_are_kept)
{
	const uint64_t around =
		PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT;
	given_event(.name = "dwarf", .sample_type = DWARF_SAMPLE_TYPE | around);
	given_event(.name = "plain",
		    .sample_type = CHAIN_SAMPLE_TYPE | around | PERF_SAMPLE_REGS_USER);
	for (int event = 0; event < 2; event++)
		given_sample(.time = 1, .event = event, .kernel = true, .ip = 0x10, .addr = 0xadd,
			     .raw = event ? "other raw..." : "the raw data", .raw_size = 12,
			     .branches = WORDS(1, 0x1, 0x2, 0), .weight = 42, .sp = 0x7000,
			     .stack = WORDS(1, 2));
	given_record(.type = 200, .body = "a later type", .size = 8);
	given_feature(99, "a later feature", 16);
	given_string_feature(GIVEN_HOSTNAME, "far-away");
	write_recording();
	shell_ok(CONVERT " -o out");
	assert_same_views("script -F +addr,+weight,+brstack", "perf.data", "out");
	assert_same_views("script -F uregs --event plain", "perf.data", "out");
	const char *const *kept =
		STRINGS("the raw data", "a later ", "a later feature", "far-away");
	for (; *kept; kept++)
		ck_assert_msg(file_holds("out", *kept, strlen(*kept)), "%s was lost", *kept);
	const char *header = fastreport_ok("script", "-i", "out", "--header-only");
	assert_lacks(header, "STACK_USER");
	assert_matches(header, "name = dwarf, (?!.*regs_user)");
	assert_matches(header, "name = plain, .*REGS_USER");
}

static void given_group_reads(void)
{
	for (int i = 0; i < 2; i++)
		given_event(.name = format("counter%d", i),
			    .sample_type = DWARF_SAMPLE_TYPE | PERF_SAMPLE_READ,
			    .attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID);
	// The first counter stands still.
	for (uint64_t i = 1; i < 4; i++)
		given_sample(.time = i, .ip = 0x10 * i, .sp = 0x7000, .stack = WORDS(1),
			     .read = WORDS(2, 5, given_event_id(0), i * i, given_event_id(1)));
	write_recording();
}

TEST(a_record_with_several_counters_is_written_once)
{
	given_group_reads();
	shell_ok(CONVERT " -o out");
	assert_same_views("script", "perf.data", "out");
	ck_assert_uint_eq(count_occurrences(fastreport_ok("script", "-i", "out"), "counter"), 4);
	assert_contains(shell(CONVERT " --pid 1 -o other").err, "running totals");
}

static const char *const outputs[] = { "-o out", "> out", "-z -o out" };

TEST_EACH(the_other_byte_order_deferred_chains_and_guests_come_through, outputs)
{
	given_big_endian();
	given_event(.name = "dwarf", .sample_type = DWARF_SAMPLE_TYPE);
	given_event(.name = "deferred", .defers_chains = true);
	given_string_feature(GIVEN_HOSTNAME, "mainframe");
	given_build_id("/gone.so", "aa00000000000000000000000000000000000001");
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "/gone.so");
	given_sample(.time = 1, .ip = 0x1010, .sp = 0x7000, .stack = WORDS(1));
	given_sample(.time = 2, .event = 1, .kernel = true, .ip = 0x90,
		     .chain = WORDS(PERF_CONTEXT_KERNEL, 0x90, GIVEN_DEFERRED, 5));
	given_deferred(.time = 3, .event = 1, .cookie = 5, .chain = WORDS(0x1020, 0x1030));
	given_sample(.time = 4, .misc = PERF_RECORD_MISC_GUEST_KERNEL, .ip = 0x80, .sp = 0x7000,
		     .chain = WORDS(PERF_CONTEXT_GUEST_KERNEL, 0x80), .stack = WORDS(1));
	write_recording();
	shell_ok(CONVERT " %s", outputs[_i]);
	ck_assert(g_str_has_prefix(read_file("out", NULL), "PERFILE2"));
	assert_same_views(EVERYTHING " -F +misc", "perf.data", "out");
	assert_same_views("buildid-list -H", "perf.data", "out");
	const char *text = fastreport_ok("script", "-i", "out", "--header");
	assert_contains(text, "mainframe");
	assert_contains(text, "1030 [unknown] (/gone.so)");
}

TEST(records_that_do_not_compress_are_spread_over_several)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	given_event(.sample_type = FLAT_SAMPLE_TYPE | PERF_SAMPLE_RAW);
	uint32_t noise[15001];
	for (uint64_t time = 1; time < 40; time++) {
		for (size_t i = 0; i < G_N_ELEMENTS(noise); i++)
			noise[i] = g_rand_int(random);
		given_sample(.time = time, .ip = time, .raw = noise, .raw_size = sizeof(noise));
	}
	write_recording(.pipe = true);
	shell_ok("cat perf.data | fastreport inject -i - -z -o packed && fastreport inject -i "
		 "packed -o a && "
		 "fastreport inject -o b && cmp a b");
}

static void given_samples(uint64_t count)
{
	given_event(.sample_type = DWARF_SAMPLE_TYPE);
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "/gone.so");
	for (uint64_t i = 1; i <= count; i++)
		given_sample(.time = i, .tid = 100 + (int32_t)i % 2, .ip = 0x1000 + i, .sp = 0x7000,
			     .stack = WORDS(1, 2));
	write_recording();
}

TEST(filters_leave_samples_out)
{
	given_samples(10);
	shell_ok(CONVERT " --tid 101 -o odd && " CONVERT " --tid 5 -o none");
	assert_same_text(fastreport_ok("script", "-i", "odd"),
			 fastreport_ok("script", "--tid", "101"));
	ck_assert_str_eq(fastreport_ok("script", "--strict", "-i", "none"), "");
	ck_assert_int_eq(shell(CONVERT " --hide x -o out").status, 2);
}

TEST(missing_binaries_are_counted_as_stacks_cut_for_good)
{
	given_samples(7);
	assert_matches(shell(CONVERT " -o out").err, "binaries are missing.*cut for good: 7$");
}

static const char *const damages[] = {
	"truncate -s $(($(stat -c %s perf.data) / 2)) perf.data",
	"truncate -s -40 perf.data",
	"head -c 8 /dev/zero | dd of=perf.data bs=1 seek=48 conv=notrunc",
	"yes | head -c 9000 | dd of=perf.data bs=1 seek=3001 conv=notrunc; true",
};

TEST_EACH(a_damaged_recording_gives_a_sound_one, damages)
{
	given_samples(300);
	shell_ok("%s", damages[_i]);
	ck_assert_int_eq(fastreport("script", "--strict").status, 1);
	shell_ok(CONVERT " -o out");
	assert_contains(fastreport_ok("script", "-i", "out"), "/gone.so");
	assert_same_views("script", "perf.data", "out");
}

static const char *const onto_the_input[] = {
	"-o perf.data", "-o ./link", "-o hard", "-i - -o perf.data < perf.data", ">> perf.data",
};

TEST_EACH(the_input_is_never_the_output, onto_the_input)
{
	given_samples(3);
	shell_ok("cp perf.data copy && ln -s perf.data link && ln perf.data hard");
	struct outcome outcome = shell(CONVERT " %s", onto_the_input[_i]);
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "choose another name");
	shell_ok("cmp perf.data copy");
}

TEST(no_part_of_a_threads_recording_is_the_output)
{
	given_samples(3);
	shell_ok("mkdir in && mv perf.data in/data && echo part > in/data.0");
	assert_contains(shell(CONVERT " -i in -o in/data.0").err, "choose another name");
	assert_contains(shell(CONVERT " -i in/data -o in/data.0").err, "choose another name");
	ck_assert_str_eq(read_file("in/data.0", NULL), "part\n");
	shell_ok(CONVERT " -i in/data -o in/data.small");
}

TEST(build_ids_are_added_for_sampled_binaries_only)
{
	const char *hit = compile(.text = "int main(void) {}", .output = "hit");
	const char *idle = compile(.text = "int main(void) { return 1; }", .output = "idle");
	given_mmap(.start = 0x10000, .size = 0x2000, .path = hit, .v1 = true);
	given_mmap(.start = 0x20000, .size = 0x2000, .path = idle, .v1 = true);
	given_sample(.time = 1, .chain = WORDS(PERF_CONTEXT_USER, 0x5, 0x11010));
	write_recording();
	const char *line = format("%s %s\n", build_id_of(hit), hit);
	ck_assert_str_eq(shell_ok("fastreport inject -b -o out && fastreport buildid-list -i out"),
			 line);
	ck_assert_str_eq(shell_ok("fastreport inject -b | fastreport buildid-list -i -"), line);
}

// Once the binary is gone, perf finds it in its cache, by the id that we added.
TEST_LOOP(perf_uses_the_build_ids_that_we_add, UNLESS_SANITIZED(perf_count()))
{
	const char *perf = require_perf(_i);
	const char *program = compile(.text = "int main(void) {}");
	given_mmap(.start = 0x10000, .size = 0x2000, .path = program, .v1 = true);
	given_sample(.time = 1, .ip = 0x11010);
	write_recording();
	shell_ok("fastreport inject -b -o file && fastreport inject -b -z > pipe && "
		 "%s --buildid-dir $PWD/cache buildid-cache -a program",
		 perf);
	ck_assert_str_eq(shell_ok("%s buildid-list -i file", perf),
			 format("%s %s\n", build_id_of(program), program));
	const char *script = format("%s --buildid-dir $PWD/cache script -F ip,sym -i", perf);
	const char *named = shell_ok("%s perf.data && rm program", script);
	assert_lacks(named, "[unknown]");
	assert_contains(shell_ok("%s perf.data", script), "[unknown]");
	assert_same_text(shell_ok("%s file", script), named);
	assert_same_text(shell_ok("%s - < pipe", script), named);
}

TEST(a_path_whose_file_was_replaced_meanwhile_gets_no_build_id)
{
	const char *program = compile(.text = "int main(void) {}");
	struct stat status;
	ck_assert_int_eq(stat(program, &status), 0);
	for (int32_t pid = 1; pid <= 2; pid++) {
		given_mmap(.pid = pid, .start = 0x10000, .size = 0x2000, .path = program,
			   .inode = status.st_ino + (pid == 2));
		given_sample(.time = (uint64_t)pid, .pid = pid, .ip = 0x11010);
	}
	write_recording();
	shell_ok("fastreport inject -b -o both && fastreport inject -b --pid 1 -o first");
	// Not by buildid-list: where nothing is listed, it shows the ids of the files that ran.
	const char *in_hex = "od -An -v -tx1 %s | tr -d ' \\n'";
	assert_contains(shell_ok(in_hex, "first"), build_id_of(program));
	assert_lacks(shell_ok(in_hex, "both"), build_id_of(program));
	assert_same_views("script", "perf.data", "both");
}

static const struct {
	const char *record, *inject;
} rounds[] = {
	{ "", "-o out" },
	{ "-z", "-b -z -o out" },
	{ "--threads", "-o out" },
	{ "", "-b -z > out" },
};

// The page offsets of each sample's frames, which every perf prints alike.
static const char *frames_by(const char *program, const char *recording)
{
	return squeeze(shell_ok("%s script -i %s --no-inline -F time,ip,sym,dso | "
				"sed -E 's/^\\t *[0-9a-f]*([0-9a-f]{3}) .* [(]/\\1 (/'",
				program, recording));
}

static const char *report_by(const char *perf, const char *recording)
{
	return squeeze(run_ok(perf, "report", "-i", recording, "--stdio", "--no-children",
			      "--no-inline", "-q", "--percent-limit=1", "-S", "spin", "--max-stack",
			      "3"));
}

TEST_LOOP(perf_reads_the_output_and_finds_our_stacks,
	  UNLESS_SANITIZED(G_N_ELEMENTS(rounds) * perf_count()))
{
	const char *perf = require_perf(_i / (int)G_N_ELEMENTS(rounds));
	size_t round = _i % G_N_ELEMENTS(rounds);
	compile(.text = "#include <time.h>\n"
			"void spin(void) { for (volatile int i = 0; i < 1000000; i++); }\n"
			"void work(void) { spin(); }\n"
			"int main(void) { while (clock() < 40000) work(); }\n",
		.flags = "-O0 -g -fomit-frame-pointer");
	perf_record(perf, "in", "-e", "cpu-clock:u", "--call-graph", "dwarf",
		    *rounds[round].record ? rounds[round].record : "-q", "./program");
	shell_ok(CONVERT " -i in %s", rounds[round].inject);
	assert_same_views(EVERYTHING, "in", "out");
	assert_same_text(frames_by(perf, "out"), frames_by("fastreport", "in"));
	const char *report = report_by(perf, "out");
	assert_contains(report, "spin\nwork\nmain");
	assert_same_text(report, report_by(perf, "in"));
}

TEST(the_index_of_aux_data_points_into_the_new_file)
{
	enum {
		AUXTRACE_FEATURE = 18,
		AUXTRACE_RECORD = 71
	};
	const uint64_t stale_index[] = { 1, 0x7777, 48 }, body[5] = { 8 };
	given_sample(.time = 1, .ip = 0x10);
	given_record(.type = AUXTRACE_RECORD, .body = body, .size = sizeof(body));
	given_bytes("payload!", 8);
	given_feature(AUXTRACE_FEATURE, stale_index, sizeof(stale_index));
	write_recording();
	fastreport_ok("inject", "-o", "out");

	size_t size;
	const char *file = read_file("out", &size);
	uint64_t index[3]; // A count, then an offset and a size. It is the last section.
	memcpy(index, file + size - sizeof(index), sizeof(index));
	ck_assert_uint_eq(index[0], 1);
	ck_assert_uint_lt(index[1] + index[2] + 8, size);
	ck_assert_mem_eq(file + index[1] + index[2], "payload!", 8);
}
