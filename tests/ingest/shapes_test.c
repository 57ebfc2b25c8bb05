// However a recording is stored or delivered, it reads the same.
#include <string.h>
#include <zstd.h>

#include "support/command.h"
#include "support/given.h"

#define SCRIPT "fastreport script --show-mmap-events --show-task-events -F +cpu,+pid"
#define BUILD_ID "0123456789abcdef0123456789abcdef01234567"
#define RECORD_ID_INDEX 69
#define FEATURE_DIR_FORMAT 24
#define FEATURE_COMPRESSED 27
#define RECORD_COMPRESSED 81

static void given_many_kinds_of_record(void)
{
	given_event(.name = "first",
		    .sample_type = DWARF_SAMPLE_TYPE | PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT |
				   PERF_SAMPLE_ADDR,
		    .attr.sample_stack_user = 64);
	given_event(.name = "second", .sample_type = CHAIN_SAMPLE_TYPE | PERF_SAMPLE_READ,
		    .attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID);
	given_string_feature(GIVEN_HOSTNAME, "elsewhere");
	given_string_feature(GIVEN_ARCH, "x86_64");
	given_build_id("/app", BUILD_ID);
	given_comm(.time = 1000, .name = "app");
	given_mmap(.time = 2000, .start = 0x1000, .size = 0x1000, .pgoff = 0x300, .path = "/app");
	given_mmap(.time = 3000, .start = 0x2000, .size = 0x1000, .path = "/lib.so",
		   .build_id = BUILD_ID);
	given_fork(.time = 5000, .tid = 101);
	for (uint64_t i = 1; i <= 50; i++) {
		given_sample(.time = 10000 * i, .tid = 101, .cpu = 3, .ip = 0x1000 + i, .period = i,
			     .sp = 0x8000, .stack = WORDS(1, 2), .raw = "raw", .raw_size = 3);
		given_sample(.time = 10000 * i + 1, .event = 1, .kernel = true,
			     .read = WORDS(1, 7 * i, given_event_id(1)),
			     .chain =
				     WORDS(PERF_CONTEXT_KERNEL, 0x9004, PERF_CONTEXT_USER, 0x2010));
		given_round();
	}
	given_exit(.time = 900000, .tid = 101);
}

// perf 6.1 cannot swap a KSYMBOL record.
static void given_all_kinds_of_record(void)
{
	given_many_kinds_of_record();
	given_ksymbol(.time = 4000, .start = 0x9000, .size = 16, .name = "bpf_prog");
}

static const char *plain_script(void)
{
	given_all_kinds_of_record();
	write_recording(.path = "plain.data");
	const char *text = shell_ok(SCRIPT " -i plain.data");
	assert_contains(text, "bpf_prog+0x4");
	assert_contains(text, "(/lib.so)");
	return text;
}

// Each reads the file $F.
static const char *const deliveries[] = {
	SCRIPT " -i $F",
	SCRIPT " -i - <$F",
	"cat $F | " SCRIPT " -i -",
	SCRIPT " -i <(cat $F)",
	"gzip <$F >packed && " SCRIPT " -i packed",
	"zstd <$F >packed && " SCRIPT " -i packed",
	"xz -0 <$F | " SCRIPT " -i -",
};

TEST_EACH(both_layouts_read_the_same_from_files_pipes_and_packed_files, deliveries)
{
	require_tool("zstd");
	require_tool("xz");
	const char *expected = plain_script();
	write_recording(.path = "pipe.data", .pipe = true);
	assert_same_text(shell_ok("F=plain.data; %s --strict", deliveries[_i]), expected);
	assert_same_text(shell_ok("F=pipe.data; %s --strict", deliveries[_i]), expected);
}

TEST_LOOP(the_other_byte_order_reads_the_same_and_is_injected_as_ours, 2)
{
	const char *expected = plain_script();
	forget_recording();
	given_big_endian();
	given_all_kinds_of_record();
	write_recording(.pipe = _i);
	ck_assert_mem_eq(read_file("perf.data", NULL), "2ELIFREP", 8);
	assert_same_text(shell_ok(SCRIPT " --strict"), expected);
	assert_contains(fastreport_ok("script", "--header-only"), "elsewhere");
	assert_contains(fastreport_ok("buildid-list"), BUILD_ID " /app");
	fastreport_ok("inject", "-o", "native.data");
	assert_same_text(shell_ok(SCRIPT " --strict -i native.data"), expected);
}

// So the made-up file is right, and not just wrong in the way that the reader is.
TEST_LOOP(perf_agrees_about_the_other_byte_order, perf_count())
{
	given_big_endian();
	given_many_kinds_of_record();
	write_recording();
	const char *command = "%s script -G -F comm,tid,cpu,time,event,period";
	assert_same_text(squeeze(shell_ok(command, "fastreport")),
			 squeeze(shell_ok(command, require_perf(_i))));
}

TEST(a_32_bit_big_endian_machine_has_its_features_in_shorter_words)
{
	given_big_endian();
	given_many_kinds_of_record();
	size_t size;
	char *file = (char *)read_file(write_recording(), &size), *bitmap = file + 72;
	memcpy(bitmap, bitmap + 4, 4);
	memset(bitmap + 4, 0, 4);
	write_file("perf.data", file, size);
	assert_contains(fastreport_ok("script", "--header-only", "--strict"), "elsewhere");
}

// The records given so far. The next recording starts afresh.
static GBytes *take_records(void)
{
	size_t size;
	const char *file = read_file(write_recording(.path = "whole.data", .pipe = true), &size);
	GBytes *records = keep(g_bytes_new(file + size - given_data_size(), given_data_size()));
	forget_recording();
	return records;
}

// As `perf record -z` does: one frame that never ends, cut without regard to the records in it.
static void given_compressed(GBytes *records)
{
	ZSTD_inBuffer in = { g_bytes_get_data(records, NULL), g_bytes_get_size(records), 0 };
	ZSTD_outBuffer out = { .size = ZSTD_compressBound(in.size) };
	out.dst = keep(g_malloc(out.size));
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	ck_assert_uint_eq(ZSTD_compressStream2(zstd, &out, &in, ZSTD_e_flush), 0);
	ZSTD_freeCCtx(zstd);
	for (size_t at = 0; at < out.pos; at += 37)
		given_record(.type = RECORD_COMPRESSED, .body = (char *)out.dst + at,
			     .size = MIN(37, out.pos - at));
}

static void write_part(const char *path, bool is_compressed)
{
	GBytes *records = take_records();
	if (is_compressed) {
		given_compressed(records);
		records = take_records();
	}
	write_file(path, g_bytes_get_data(records, NULL), g_bytes_get_size(records));
}

static void write_threads_folder(bool is_compressed)
{
	for (uint64_t time = 10; time < 40000; time++)
		given_sample(.time = time * 1000, .ip = 0x1010);
	write_part("perf.data/data.0", is_compressed);
	write_text("perf.data/data.1", "");
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/old.so");
	given_mmap(.time = 30000000, .start = 0x1000, .size = 0x1000, .path = "/new.so");
	write_part("perf.data/data.2", is_compressed);
	const uint64_t buffers_of_ids[] = { 2, 7, 2, 2, 0, 8, 0, 0, 0 };
	given_record(.type = RECORD_ID_INDEX, .body = buffers_of_ids,
		     .size = sizeof(buffers_of_ids));
	given_comm(.name = "app");
	given_feature(FEATURE_DIR_FORMAT, &(uint64_t){ 1 }, sizeof(uint64_t));
	if (is_compressed)
		given_feature(FEATURE_COMPRESSED, (uint32_t[5]){ 0, 1 }, 5 * sizeof(uint32_t));
	write_recording(.path = "perf.data/data");
}

static void assert_threads_report(const char *path)
{
	const char *report = squeeze(fastreport_ok("report", "--strict", "-n", "-g", "none",
						   "--no-children", "-s", "comm,dso", "-i", path));
	assert_contains(report, "29990 app old.so");
	assert_contains(report, "10000 app new.so");
}

TEST_LOOP(a_mapping_in_one_file_of_a_folder_serves_the_samples_in_another, 2)
{
	write_threads_folder(_i);
	assert_threads_report("perf.data");
	assert_threads_report("perf.data/data");
	fastreport_ok("inject", "-o", "one.data");
	assert_threads_report("one.data");
}

TEST(a_folder_that_lacks_files_says_so)
{
	write_threads_folder(false);
	assert_contains(shell("fastreport report -i - <perf.data/data").err,
			"give the whole folder");
	shell_ok("rm perf.data/data.1");
	assert_contains(fastreport("report").err, "data.N files missing: 1");
	shell_ok("rm perf.data/data");
	assert_contains(fastreport("report").err, "it is a folder, but not a recording");
}

TEST_LOOP(a_folder_that_lacks_its_last_file_says_so, 2)
{
	write_threads_folder(_i);
	shell_ok("rm perf.data/data.2");
	assert_contains(fastreport("report").err, "data.N files missing: 1");
	ck_assert_int_eq(fastreport("report", "--strict").status, 1);
}

PLAIN_TEST(a_folder_from_perf_is_whole_until_its_last_file_goes)
{
	perf_record(require_perf(0), "perf.data", "--threads", "-F", "1000", "-e", "cpu-clock:u",
		    "true");
	assert_lacks(fastreport("script").err, "data.N");
	shell_ok("rm $(ls -v perf.data/data.* | tail -1)");
	assert_contains(fastreport("script").err, "data.N files missing: 1");
}

TEST(a_kcore_folder_names_the_kernel_from_its_own_kallsyms)
{
	given_string_feature(GIVEN_OSRELEASE, "1.0-elsewhere");
	given_mmap(.kernel = true, .start = 0xffffffff81000000, .size = 0x1000,
		   .pgoff = 0xffffffff81000000, .path = "[kernel.kallsyms]_text");
	given_sample(.time = 1, .kernel = true, .ip = 0xffffffff81000110);
	write_recording(.path = "perf.data/data");
	write_text("perf.data/kcore_dir/kallsyms", "ffffffff81000000 T _text\n"
						   "ffffffff81000100 T from_the_copy\n"
						   "ffffffff81000200 T _etext\n");
	assert_contains(fastreport_ok("script"), "from_the_copy+0x10");
}

#define PIPED_REPORT "fastreport report -n --no-children -g none -s dso -i -"

// The pieces of a stream: "start", 8 MB of "samples", and an "end" that holds their mapping.
static void write_stream_pieces(void)
{
	given_event(.sample_type = DWARF_SAMPLE_TYPE);
	given_sample(.time = 2, .ip = 0x1010, .sp = 0x8000, .stack = WORDS(0));
	size_t sample_size = given_data_size();
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/last.so");
	write_recording(.pipe = true);
	shell_ok("tail -c %zu perf.data >end && head -c -%zu perf.data >start && "
		 "head -c %zu end >samples && "
		 "for i in {1..10}; do cat samples samples >more; mv more samples; done",
		 given_data_size(), given_data_size(), sample_size);
}

TEST(a_file_reads_the_same_from_the_disk)
{
	write_stream_pieces();
	shell_ok("cat start samples samples samples samples samples end | "
		 "dd of=cold.data conv=fsync status=none");
	const char *report = "fastreport report -n --no-children -s dso --jobs 2 -i cold.data";
	const char *cached = shell_ok("%s", report);
	assert_contains(squeeze(cached), "5121 last.so");
	shell_ok("dd if=cold.data iflag=nocache count=0 status=none");
	ck_assert_str_eq(shell_ok("%s", report), cached);
}

static void assert_bounded_memory(const char *stream, int jobs, const char *row)
{
	require_tool("time");
	struct outcome outcome =
		shell("%s | command time -f %%M -o peak " PIPED_REPORT " --jobs %d", stream, jobs);
	assert_contains(squeeze(outcome.out), row);
	ck_assert_uint_lt(g_ascii_strtoull(read_file("peak", NULL), NULL, 10), 400 << 10);
}

// More than may wait in memory: the file is read twice, and the stream goes through a spool.
PLAIN_TEST(without_rounds_memory_does_not_grow_with_the_input)
{
	write_stream_pieces();
	const char *stream = "cat start $(yes samples | head -n 72 || :) end";
	assert_bounded_memory(stream, 2, "73729 last.so");
	assert_contains(shell("%s | TMPDIR=nowhere " PIPED_REPORT, stream).err,
			"cannot keep a temporary copy in nowhere");
}

PLAIN_TEST(small_rounds_do_not_pile_up_behind_a_huge_one)
{
	write_stream_pieces();
	shell_ok("printf '\\x44\\0\\0\\0\\0\\0\\x08\\0' >finished_round");
	assert_bounded_memory("cat start end $(yes samples | head -n 72 || :) "
			      "$(yes finished_round samples | head -n 72 || :)",
			      1, "147457 last.so");
}

static const struct {
	const char *options, *input;
} modes[] = {
	{ "-z --call-graph dwarf -o perf.data", "perf.data" },
	{ "--threads -g -o perf.data", "perf.data" },
	{ "--threads -z -g -o perf.data", "perf.data" },
	{ "-g -o - >perf.data", "- <perf.data" },
	{ "-z -g -o - >perf.data", "- <perf.data" },
	{ "-e '{task-clock,page-faults}:S' -o perf.data", "perf.data" },
};

// Skips the test if perf may not record.
static void try_recording(void)
{
	perf_record(require_perf(0), "trial.data", "-B", "-e", "cpu-clock", "true");
}

// It compares the samples' times, threads, events and periods.
TEST_LOOP(each_mode_of_perf_record_gives_perfs_samples,
	  UNLESS_SANITIZED((int)G_N_ELEMENTS(modes) * perf_count()))
{
	const char *perf = require_perf(_i / (int)G_N_ELEMENTS(modes));
	const char *options = modes[_i % G_N_ELEMENTS(modes)].options;
	const char *input = modes[_i % G_N_ELEMENTS(modes)].input;
	shared_fixture("trial", try_recording);
	shell_ok("%s record -q -B -N --no-bpf-event -e cpu-clock %s -- bash -c "
		 "'work() { for ((i = 0; i < 9000; i++)); do :; done; }; work & work; wait'",
		 perf, options);
	const char *command = "%s script -G --ns -F tid,time,event,period -i %s | sort";
	const char *expected = squeeze(shell_ok(command, perf, input));
	assert_contains(expected, "cpu-clock");
	assert_same_text(squeeze(shell_ok(command, "fastreport", input)), expected);
}

TEST_LOOP(a_file_of_perf_stat_is_told_from_an_empty_one, UNLESS_SANITIZED(perf_count()))
{
	shared_fixture("trial", try_recording);
	run_ok(require_perf(_i), "stat", "record", "-e", "task-clock", "true");
	assert_contains(fastreport("report").err, "perf stat report");
	write_recording(.path = "empty.data");
	assert_lacks(fastreport("report", "-i", "empty.data").err, "perf stat");
}
