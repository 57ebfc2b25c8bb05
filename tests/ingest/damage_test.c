// A damaged recording gives every record that is whole, and a warning.
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#include "ingest/open_recording.h"
#include "ingest/source/gaps.h"
#include "support/command.h"
#include "support/given.h"
#include "workers/pipeline.h"

#define SAMPLE_COUNT 600
#define DATA_OFFSET_AT 40 // In the file's header; the size follows.

// A recording of several segments whose samples have their numbers as periods.
struct numbered {
	uint8_t *bytes;
	size_t size;
	size_t starts[SAMPLE_COUNT], ends[SAMPLE_COUNT];
};

static struct numbered *given_numbered(bool big_endian)
{
	struct numbered *file = keep(g_new(struct numbered, 1));
	if (big_endian)
		given_big_endian();
	given_event(.sample_type = DWARF_SAMPLE_TYPE, .attr.sample_stack_user = 256);
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/app");
	for (size_t i = 0; i < SAMPLE_COUNT; i++) {
		file->starts[i] = given_data_size();
		given_sample(.time = 10 + i, .period = 1 + i, .ip = 0x1010, .sp = 0x8000,
			     .stack = WORDS(9, 0x10000000000009));
		file->ends[i] = given_data_size();
		if (i % 50 == 0)
			given_round();
	}
	file->bytes = (uint8_t *)read_file(write_recording(), &file->size);
	uint64_t offset = *(unaligned_u64 *)(file->bytes + DATA_OFFSET_AT);
	offset = big_endian ? GUINT64_FROM_BE(offset) : offset;
	for (size_t i = 0; i < SAMPLE_COUNT; i++) {
		file->starts[i] += offset;
		file->ends[i] += offset;
	}
	return file;
}

struct counting_sink {
	struct sink sink;
	atomic_uint times_seen[SAMPLE_COUNT];
};

static void count(struct sink *base, unsigned worker G_GNUC_UNUSED, const struct chunk *chunk,
		  struct buffer *out G_GNUC_UNUSED)
{
	struct counting_sink *sink = CONTAINER_OF(base, struct counting_sink, sink);
	struct chunk_reader reader = chunk_read(chunk);
	struct sample sample;
	for (struct chunk_item item; chunk_next(&reader, &item);)
		if (chunk_item_sample(&item, &sample) && sample.period - 1 < SAMPLE_COUNT &&
		    sample.origin.time == sample.period + 9)
			sink->times_seen[sample.period - 1]++;
}

// Each sample that lies wholly outside the damage must be found once; a lost one must be told of.
static void assert_survivors(const struct numbered *file, size_t first, size_t end, int order)
{
	SCOPED(run_destroy) struct run *run = NULL;
	ck_assert_ptr_null(run_create(2, &run));
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct counting_sink sink = { .sink = { .order = order, .consume = count } };
	ck_assert_ptr_null(recording_open(run, "perf.data", &recording));
	ck_assert_ptr_null(pipeline_run(recording, &sink.sink, NULL));
	size_t lost = 0;
	for (size_t i = 0; i < SAMPLE_COUNT; i++) {
		lost += !sink.times_seen[i];
		if (sink.times_seen[i] != 1 && (file->ends[i] <= first || file->starts[i] >= end))
			ck_abort_msg("with damage from %zu to %zu, sample %zu at %zu came %u times",
				     first, end, i, file->starts[i], sink.times_seen[i]);
	}
	// Garbage within one sample's fields cannot always be seen.
	ck_assert(lost <= 1 || warnings_tell_of_damage(run->warnings));
}

static size_t random_place(GRand *random, const struct numbered *file)
{
	return g_rand_int_range(random, (int)file->starts[0], (int)file->starts[SAMPLE_COUNT - 9]);
}

// Big-endian files go through the reader of streams, the others through the parallel scan.
TEST_LOOP(a_cut_anywhere_keeps_all_samples_before_it, 2)
{
	const struct numbered *file = given_numbered(_i);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	for (int round = 0; round < 60; round++) {
		size_t size = random_place(random, file);
		write_file("perf.data", file->bytes, size);
		assert_survivors(file, size, file->size, round % 3);
	}
}

TEST_LOOP(garbage_anywhere_costs_only_the_samples_that_it_touches, 2)
{
	const struct numbered *file = given_numbered(_i);
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	for (int round = 0; round < 150; round++) {
		g_autofree uint8_t *bytes = g_memdup2(file->bytes, file->size);
		size_t first = random_place(random, file);
		size_t length =
			1 + g_rand_int_range(random, 0, 1 << g_rand_int_range(random, 1, 18));
		if (round % 5 == 0) { // Only a record's size.
			first = file->starts[round] + offsetof(struct record, size);
			length = 2;
		}
		size_t end = MIN(first + length, file->starts[SAMPLE_COUNT - 8]);
		for (size_t at = first; at < end; at++)
			bytes[at] = round % 4 == 0 ? 0 : g_rand_int(random);
		write_file("perf.data", bytes, file->size);
		assert_survivors(file, first, end, round % 3);
	}
}

// A stack copy may hold what reads as the header of a record with a payload.
TEST_LOOP(the_search_for_a_record_does_not_follow_a_stray_payload_size, 2)
{
	enum {
		READABLE = 1 << 20,
		WHOLE = 64 << 20
	};
	uint8_t *bytes = mmap(NULL, WHOLE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ck_assert_int_eq(mprotect(bytes, READABLE, PROT_READ | PROT_WRITE), 0);
	struct record *stray = (struct record *)bytes;
	stray->type = _i ? RECORD_AUXTRACE : RECORD_HEADER_TRACING_DATA;
	stray->size = 0x7000;
	*(uint64_t *)(stray + 1) = WHOLE / 2;
	static const struct event_list no_events;
	struct record_search search = { &no_events, { bytes, WHOLE }, false };
	ck_assert_uint_eq(find_record(search, 0, 1), 1);
}

static size_t samples_shown(const char *path)
{
	return count_occurrences(fastreport_ok("script", "-G", "-F", "event", "-i", path), "\n");
}

static void assert_damaged(const char *warning, size_t samples)
{
	struct outcome outcome = fastreport("report");
	ck_assert_int_eq(outcome.status, 0);
	assert_contains(outcome.err, warning);
	ck_assert_int_eq(fastreport("report", "--strict").status, 1);
	ck_assert_uint_eq(samples_shown("perf.data"), samples);
	fastreport_ok("inject", "-o", "sound.data");
	fastreport_ok("report", "--strict", "-i", "sound.data");
	ck_assert_uint_eq(samples_shown("sound.data"), samples);
}

TEST(a_killed_recorder_leaves_all_its_whole_records)
{
	const struct numbered *file = given_numbered(false);
	memset(file->bytes + DATA_OFFSET_AT + 8, 0, 8);
	write_file("perf.data", file->bytes, file->ends[99] + 20);
	assert_damaged("perf.data is unfinished", 100);
}

TEST(a_gap_is_told_with_its_offset_and_size)
{
	const struct numbered *file = given_numbered(false);
	size_t size = file->starts[20] - file->starts[10];
	memset(file->bytes + file->starts[10], 0xff, size);
	write_file("perf.data", file->bytes, file->size);
	assert_damaged(format("skipped %zu bytes at offset %#zx", size, file->starts[10]),
		       SAMPLE_COUNT - 10);
}

TEST(garbage_that_starts_in_a_period_does_not_outweigh_the_other_samples)
{
	given_event(.sample_type = FLAT_SAMPLE_TYPE);
	for (uint64_t time = 1; time <= 20; time++)
		given_sample(.time = time, .period = 5);
	size_t size, sample_size = given_data_size() / 20;
	char *file = (char *)read_file(write_recording(.pipe = true), &size);
	memset(file + size - 10 * sample_size - 4, 'x', sample_size);
	write_file("perf.data", file, size);
	assert_contains(fastreport_ok("report"), "Event count (approx.): 90\n");
	assert_contains(shell_ok("cat perf.data | fastreport report -i -"), "(approx.): 90\n");
}

TEST(a_mapping_that_is_too_short_is_skipped)
{
	given_record(.type = PERF_RECORD_MMAP2, .time = 1);
	given_sample(.time = 2);
	write_recording();
	assert_damaged("malformed records skipped: 1", 1);
}

TEST_LOOP(the_first_malformed_record_is_told_with_its_offset_and_type, 2)
{
	given_sample(.time = 1);
	size_t start = given_data_size();
	given_record(.type = PERF_RECORD_MMAP2, .time = 2);
	given_sample(.time = 3);
	given_record(.type = PERF_RECORD_MMAP, .time = 4);
	given_sample(.time = 5);
	size_t size, rest = given_data_size() - start;
	const char *file = (const char *)read_file(write_recording(.pipe = _i), &size);
	size_t offset = _i ? size - rest : *(unaligned_u64 *)(file + DATA_OFFSET_AT) + start;
	struct outcome outcome = shell(_i ? "cat perf.data | fastreport -i -" : "fastreport");
	assert_contains(outcome.err, "malformed records skipped: 2");
	assert_contains(outcome.err,
			format("the first malformed record, at offset %#zx: MMAP2 (10)\n", offset));
}

TEST(missing_feature_sections_cost_no_sample)
{
	const struct numbered *file = given_numbered(false);
	write_file("perf.data", file->bytes, file->size - 1);
	assert_damaged("feature sections missing: 1", SAMPLE_COUNT);
}

TEST(a_packed_file_that_is_cut_short_gives_its_start)
{
	given_numbered(false);
	shell_ok("gzip <perf.data | head -c -200 >packed && mv packed perf.data");
	assert_contains(fastreport("report").err, "perf.data cannot be unpacked beyond offset");
	ck_assert_uint_gt(samples_shown("perf.data"), SAMPLE_COUNT / 2);
}

static const struct {
	size_t offset;
	uint64_t value;
	const char *message;
} bad_headers[] = {
	{ 0, 0x6f6c6c6568, "it is not a perf.data recording" },
	{ 8, 17, "its header is damaged" },
	{ 16, 0, "an event cannot take 0 bytes" },
	{ 32, UINT64_MAX, "its events, at offset 0x70, are missing" },
	{ 32, 0, "it describes no event" },
	{ 40, UINT64_MAX, "it ends before its first record" },
	{ 248, UINT64_MAX, "the ids of event 0 lie outside the file" },
};

TEST_EACH(a_header_beyond_repair_is_refused_with_its_cause, bad_headers)
{
	size_t size;
	char *file = (char *)read_file(write_recording(), &size);
	memcpy(file + bad_headers[_i].offset, &bad_headers[_i].value, sizeof(uint64_t));
	write_file("perf.data", file, size);
	struct outcome outcome = fastreport("script");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "cannot read perf.data: ");
	assert_contains(outcome.err, bad_headers[_i].message);
}

// The reader of its output holds it up until the file has shrunk.
TEST(a_file_that_shrinks_while_it_is_read_gives_a_message)
{
	for (uint64_t time = 1; time < 60000; time++)
		given_sample(.time = time, .ip = 0x1010);
	write_recording();
	struct outcome outcome = shell("fastreport script --jobs 1 | "
				       "{ read -r; truncate -s 4096 perf.data; cat >/dev/null; }");
	ck_assert_int_eq(outcome.status, 1);
	assert_matches(outcome.err, "shrank|shrunk");
}

TEST(a_read_error_names_the_input)
{
	struct outcome outcome = shell("fastreport script -i - 0>write-only");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "cannot read standard input: Bad file descriptor");
}

TEST(an_interrupt_leaves_no_unfinished_output)
{
	given_numbered(false);
	write_recording(.pipe = true);
	// More than a pipe holds, so that the program has started when the writer is done.
	struct outcome outcome =
		shell("mkdir out; mkfifo input; fastreport inject -i input -o out/x & "
		      "exec 3>input; cat perf.data >&3; head -c 4M /dev/zero >&3; "
		      "kill -TERM $!; wait $!; echo $?; ls -A out");
	ck_assert_str_eq(outcome.out, "143\n");
	assert_contains(outcome.err, "fastreport: interrupted");
}

// A sanitizer cannot start under such a limit.
PLAIN_TEST(a_thread_that_cannot_start_gives_a_message)
{
	write_recording();
	struct outcome outcome = shell("ulimit -v 500000; fastreport script --jobs 1000");
	ck_assert_int_eq(outcome.status, 1);
	assert_matches(outcome.err, "^fastreport: .*(thread|memory)");
}

PLAIN_TEST(running_out_of_memory_gives_a_message)
{
	given_sample(.time = 1);
	given_record(.type = RECORD_AUXTRACE, .body = (uint64_t[5]){ 1000 << 20 }, .size = 40);
	write_recording(.pipe = true);
	struct outcome outcome = shell(
		"cat perf.data /dev/zero | (ulimit -v 250000; fastreport script --jobs 1 -i -)");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "fastreport: out of memory");
}

PLAIN_TEST(a_binary_that_does_not_fit_in_memory_is_not_taken_for_missing)
{
	const char *program = compile(.text = "int main(void) {}");
	shell_ok("truncate -s 4G program");
	given_mmap(.start = 0x10000, .size = 0x2000, .path = program, .v1 = true);
	given_sample(.time = 1, .ip = 0x11010);
	write_recording();
	struct outcome outcome = shell("ulimit -v 1000000; fastreport script --jobs 1");
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, "fastreport: out of memory");
}

TEST(control_characters_and_broken_utf_8_in_names_are_escaped)
{
	given_event(.name = "event\033[2J");
	given_comm(.name = "comm\033[2J");
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/file\033[2J");
	given_mmap(.time = 1, .start = 0x2000, .size = 0x1000, .path = "/\033[2J/jit-1.dump");
	given_string_feature(GIVEN_HOSTNAME, "host\033[2J");
	given_string_feature(GIVEN_ARCH, "arch\xf0");
	given_mmap(.kernel = true, .start = 0x9000, .size = 0x1000, .path = "/module\xf0");
	given_build_id("/file\033[2J", "0123456789");
	given_sample(.time = 2, .ip = 0x1010);
	write_recording();
	const char *text = shell_ok("exec 2>&1; fastreport report --header; fastreport report -D; "
				    "fastreport script --show-mmap-events --show-task-events; "
				    "fastreport buildid-list");
	assert_contains(text, "comm\\x1b[2J");
	assert_lacks(text, "\033");
}
