// The times of samples: their log, and what is added up from more of them than fit in one go.
#include "profile/trees/track_tallies.h"
#include "support/command.h"
#include "support/given.h"

// Of any size, so that they pack badly.
static struct moment random_moment(GRand *random)
{
	uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
	return (struct moment){ bits, ~bits >> bits % 8, (uint32_t)(bits >> 20) };
}

// More than stay in memory, with a temporary folder and without.
TEST_LOOP(a_log_gives_back_what_it_was_given, 2)
{
	enum {
		COUNT = 500000,
		FIRST_NUMBER = 7
	};
	g_setenv("TMPDIR", scratch_path(_i ? "absent" : "."), TRUE);
	g_autoptr(GRand) writing = g_rand_new_with_seed(1), reading = g_rand_new_with_seed(1);
	SCOPED(moment_log_destroy) struct moment_log *log = moment_log_create();
	struct moment_writer *writer = moment_writer_create(log);
	for (int i = 0; i < COUNT; i++)
		moment_writer_add(writer, random_moment(writing));
	moment_writer_finish(writer, FIRST_NUMBER);

	size_t right = 0;
	for (size_t block = 0; block < moment_log_block_count(log); block++) {
		struct moment moments[MOMENTS_PER_BLOCK];
		size_t count = moment_log_read(log, block, MOMENTS_PER_BLOCK, moments);
		for (const struct moment *at = moments; at < moments + count; at++) {
			struct moment given = random_moment(reading);
			right += at->time == given.time && at->period == given.period &&
				 at->number == given.number + FIRST_NUMBER;
		}
	}
	ck_assert_uint_eq(right, COUNT);
}

TEST(tallies_that_were_too_many_are_made_from_the_coarser_tracks)
{
	struct profile_entry one = { .labels.tid = 1, .period = 2 },
			     two = { .labels.tid = 2, .period = 1 };
	struct profile_entry *entries[] = { &one, &two };
	SCOPED(moment_log_destroy) struct moment_log *log = moment_log_create();
	struct moment_writer *writer = moment_writer_create(log);
	for (uint32_t i = 0; i < 1000; i++)
		moment_writer_add(writer, (struct moment){ 5000 + i, 3, i % 2 });
	moment_writer_finish(writer, 0);
	const struct profile profile = {
		.entries = entries,
		.entry_count = 2,
		.moments = log,
		.moment_entries = (const struct profile_entry **)entries,
		.moment_entry_count = 2,
		.texts = (const char *[]){ "app" },
		.label_sets = &(struct label_value){ 0 },
	};
	SCOPED(pool_destroy) struct pool *pool = NULL;
	ck_assert_ptr_null(pool_create(2, &pool));
	SCOPED(tracks_destroy)
	struct tracks *tracks = tracks_create(pool, &profile, (uint32_t[]){ 0, 1 }, 1000);
	tracks_tally(pool, tracks, 999);
	ck_assert(!tracks->is_tallied);

	tracks_coarsen(pool, tracks, &(struct coarsening){ (uint32_t[]){ 4, 4 }, 100, 1 });
	tracks_tally(pool, tracks, 20);
	ck_assert_uint_eq(tracks->tallies.count, 20);
	for (uint32_t i = 0; i < 20; i++) {
		const struct track_tally expected = { i / 10, 4, i % 10, 50, .period = 150 };
		ck_assert_mem_eq(&tracks->tallies.items[i], &expected, sizeof(expected));
	}
}

static void record_threads(const char *path, uint64_t weight)
{
	forget_recording();
	given_event(.name = "faults",
		    .attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS });
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/lib.so");
	for (uint32_t i = 0; i < 20000; i++)
		given_sample(.time = 10 + i * 7919 % 20000,
			     .tid = DEFAULT_PID + (int32_t)(i % 7 % 3),
			     .ip = i % 5 ? 0x1010 : 0x3000, .period = weight * (1 + i % 11));
	write_recording(.path = path);
}

TEST(a_timeline_that_is_sorted_in_stretches_is_whole_and_in_order)
{
	record_threads("light", 1);
	record_threads("heavy", 60);
	shell_ok("for i in {1..60}; do echo light; done >list");
	assert_same_text(fastreport_ok("export", "--format=firefox", "-i", "@list", "--jobs=3"),
			 fastreport_ok("export", "--format=firefox", "-i", "heavy"));
}
