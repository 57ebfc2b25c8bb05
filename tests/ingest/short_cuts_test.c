// What the scan works out ahead, and what ingest remembers, to keep the serial step short.
#include "ingest/open_recording.h"
#include "ingest/scan/scan.h"
#include "support/command.h"
#include "support/given.h"

static const char *modules_of_samples(void)
{
	write_recording();
	return fastreport_ok("script", "-G", "-F", "pid,ip,dso");
}

TEST(data_hides_only_the_code_that_it_is_mapped_over)
{
	for (int32_t pid = 1; pid <= 2; pid++)
		given_mmap(.time = 1, .pid = pid, .start = 0x1000, .size = 0x2000,
			   .path = "/lib.so");
	given_mmap(.time = 2, .pid = 1, .start = 0x3000, .size = 0x1000, .path = "//anon",
		   .data = true);
	given_mmap(.time = 3, .pid = 2, .start = 0x2000, .size = 0x2000, .path = "//anon",
		   .data = true);
	given_sample(.time = 4, .pid = 1, .ip = 0x2010);
	given_sample(.time = 5, .pid = 2, .ip = 0x2010);
	given_sample(.time = 6, .pid = 2, .ip = 0x1010);
	assert_matches(
		modules_of_samples(),
		"1 +2010 \\(/lib.so\\)\n +2 +2010 \\(\\[unknown\\]\\)\n +2 +1010 \\(/lib.so\\)");
}

TEST(files_of_one_size_and_inode_stay_apart_by_path_and_build_id)
{
	static const struct {
		const char *path, *build_id;
	} files[] = { { "/a.so", "aa" }, { "/a.so", "bb" }, { "/b.so", "bb" }, { "/a.so", "aa" } };
	for (int32_t i = 0; i < (int32_t)G_N_ELEMENTS(files); i++) {
		uint64_t start = 0x1000 * (uint64_t)(1 + i);
		given_mmap(.time = 1, .pid = 1 + i, .start = start, .size = 0x1000,
			   .path = files[i].path, .build_id = files[i].build_id);
		given_sample(.time = 2, .pid = 1 + i, .ip = start + 0x10);
	}
	assert_matches(modules_of_samples(), "(?s)a\\.so.*a\\.so.*b\\.so.*a\\.so");
	const char *listed = fastreport_ok("buildid-list", "-H");
	assert_matches(listed, "^aa0* +/a.so$");
	assert_matches(listed, "^bb0* +/a.so$");
	assert_matches(listed, "^bb0* +/b.so$");
}

TEST(old_records_in_a_stack_copy_are_not_taken_for_the_start_of_a_segment)
{
	static const struct record round = { RECORD_FINISHED_ROUND, .size = sizeof(round) };
	for (int i = 0; i < 8; i++)
		given_bytes(&round, sizeof(round));
	given_bytes((const uint8_t[40]){ 0 }, 40);
	size_t first = given_data_size();
	for (uint64_t time = 1; time < 9; time++)
		given_sample(.time = time, .ip = 0x1010);
	size_t size = given_data_size(), file_size;
	const uint8_t *file = (const uint8_t *)read_file(write_recording(), &file_size);
	const uint8_t *data = memmem(file, file_size, &round, sizeof(round));

	SCOPED(run_destroy) struct run *run = NULL;
	SCOPED(recording_destroy) struct recording *recording = NULL;
	ck_assert_ptr_null(run_create(1, &run));
	ck_assert_ptr_null(recording_open(run, "perf.data", &recording));
	struct segment *segment = segment_create(NULL, data, size, 0);
	segment->is_guessed = true;
	ck_assert_uint_eq(segment_find_record(segment, &recording->events), 0);
	segment_scan(segment, &recording->events, CHUNKS_IN_FILE_ORDER);
	ck_assert_uint_eq(segment->first, first);
	ck_assert_uint_eq(segment->records.count, 8);
	segment_unref(segment);
}
