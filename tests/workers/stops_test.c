// At a stop, the profile is that of the recording cut there, and stops leave no trace in the end.
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ingest/open_recording.h"
#include "merge/aggregate.h"
#include "profile/rows/rows.h"
#include "support/given_wall.h"

#define LONG_AGO 1 // As a deadline.
#define ROUNDS 10
#define ROUND_NS 1000

struct reading {
	struct run *run;
	struct filter *filter;
	struct symcache *cache;
	struct recording *recording;
	struct aggregation *aggregation;
};

static const struct symcache_options symbols = { .symfs = "." };
static struct span_names span; // Set by a test that reads spans.
static unsigned more_needs;    // Likewise, for wall-clock time.

static void succeed(struct error *err)
{
	ck_assert_msg(!err, "%s", err ? err->message : "");
}

static struct reading start_reading(const char *path, unsigned jobs, bool off_cpu)
{
	struct reading reading;
	succeed(run_create(jobs, &reading.run));
	succeed(filter_create((const char *[FILTER_KEY_COUNT]){ 0 }, &reading.filter));
	reading.cache = symcache_create(reading.run, &symbols);
	succeed(recording_open(reading.run, path, &reading.recording));
	const struct aggregate_options options = {
		.needs = NEEDS_SYMBOLS | NEEDS_STACKS | more_needs,
		.dimensions = { 3, { DIMENSION(PID), DIMENSION(TID), dimension_named("time") } },
		.time_quantum = more_needs ? US(ROUND_NS) : ROUND_NS,
		.split_by_cpu = jobs == 2,
		.off_cpu = off_cpu,
		.span = span,
		.selection = { reading.filter, .unwind.max_stack = DEFAULT_MAX_STACK },
	};
	succeed(aggregation_create(reading.recording, reading.cache, &options,
				   &reading.aggregation));
	return reading;
}

// Takes the profile.
static const char *describe(const struct reading *reading, struct profile *profile)
{
	struct buffer text = { 0 };
	buffer_printf(&text, "%" PRIu64 " samples, %" PRIu64 " lost, until %" PRIu64 "\n",
		      profile->events[0].samples, profile->lost_samples, profile->last_time);
	const struct row_query query = { .keys = key_list_of("comm,pid,time,dso,symbol"),
					 .settings.nanoseconds = true,
					 .children = true };
	struct row_table *table = row_table_create(reading->run->pool, profile, &query);
	for (const struct row *row = table->rows; row < table->rows + table->count; row++) {
		buffer_printf(&text, "%" PRIu64 " %" PRIu64, row->weights->total_period,
			      row->weights->self_samples);
		for (unsigned key = 0; key < query.keys.count; key++) {
			buffer_append_string(&text, " ");
			row_append_key(&text, table, row, key);
		}
		buffer_append_string(&text, "\n");
	}
	row_table_destroy(table);
	profile_destroy(profile);
	return keep(buffer_as_string(&text));
}

static const char *stop_and_peek(const struct reading *reading)
{
	succeed(pipeline_advance(aggregation_pipeline(reading->aggregation), LONG_AGO));
	struct run run = *reading->run;
	SCOPED(warnings_destroy) struct warnings *unheard = warnings_create();
	run.warnings = unheard;
	SCOPED(symcache_destroy) struct symcache *maps = symcache_create(&run, &symbols);
	return describe(reading, aggregation_peek(reading->aggregation, maps));
}

static const char *read_to_end(const struct reading *reading, bool with_warnings)
{
	succeed(pipeline_advance(aggregation_pipeline(reading->aggregation), NO_DEADLINE));
	const char *text = describe(reading, aggregation_take(reading->aggregation, NULL));
	aggregation_destroy(reading->aggregation);
	recording_destroy(reading->recording);
	symcache_destroy(reading->cache);
	g_auto(GStrv) warnings = warnings_lines(reading->run->warnings);
	filter_destroy(reading->filter);
	run_destroy(reading->run);
	return with_warnings ? format("%s%s", text, (char *)keep(g_strjoinv("\n", warnings)))
			     : text;
}

static const char *read_whole(const char *path, bool off_cpu, bool with_warnings)
{
	struct reading reading = start_reading(path, 1, off_cpu);
	return read_to_end(&reading, with_warnings);
}

// Any record may be of a time in the round before, so it can change what earlier samples mean.
static void given_random_record(GRand *random, uint64_t round)
{
	uint64_t time = (round + 1) * ROUND_NS + g_rand_int_range(random, 0, 2 * ROUND_NS);
	int32_t pid = g_rand_int_range(random, 100, 112), other = g_rand_int_range(random, 0, 4);
	uint64_t start = 0x1000ULL * g_rand_int_range(random, 1, 4);
	switch (g_rand_int_range(random, 0, 20)) {
	case 0:
		given_comm(.time = time, .pid = pid, .name = format("app%d", other),
			   .exec = !other);
		break;
	case 1:
		given_fork(.time = time, .pid = pid, .ppid = 100 + other, .ptid = 100 + other);
		break;
	case 2:
	case 3:
	case 4:
		given_mmap(.time = time, .pid = pid, .start = start, .size = 0x1000,
			   .path = format("/lib%d.so", other));
		break;
	case 5:
		given_lost_samples(.time = time, .count = 1);
		break;
	case 6:
	case 7:
	case 8:
		given_record(.type = PERF_RECORD_SWITCH, .time = time, .pid = pid);
		break;
	default:
		given_sample(.time = time, .pid = pid, .cpu = other,
			     .chain = WORDS(PERF_CONTEXT_USER, start + 0x10, 0x1020, 0x2030));
	}
}

static void given_random_round(GRand *random, uint64_t round, int most_records)
{
	if (!round) {
		given_event(.name = "context-switches",
			    .attr = { .type = PERF_TYPE_SOFTWARE,
				      .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
				      .context_switch = true });
	}
	for (int count = g_rand_int_range(random, 1, most_records); count > 0; count--)
		given_random_record(random, round);
	given_round();
}

// Both ends in one descriptor, so that opening does not wait.
static int open_pipe(void)
{
	ck_assert_int_eq(mkfifo("pipe", 0600), 0);
	return open("pipe", O_RDWR | O_CLOEXEC);
}

static void send_until(int pipe, const char *path, size_t end, size_t *sent)
{
	size_t size;
	const char *bytes = read_file(path, &size);
	end = CLAMP(end, *sent, size);
	succeed(write_fully(pipe, bytes + *sent, end - *sent));
	*sent = end;
}

static const unsigned job_counts[] = { 1, 2, 5 };

TEST_LOOP(a_stop_on_a_pipe_shows_the_recording_cut_there, 12)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	bool off_cpu = _i % 4 == 3;
	size_t ends[ROUNDS], sent = 0;
	for (unsigned round = 0; round < ROUNDS; round++) {
		given_random_round(random, round, 80);
		read_file(write_recording(.path = format("cut%u", round), .pipe = true),
			  &ends[round]);
	}
	const char *whole = write_recording(.pipe = true);

	int pipe = open_pipe();
	send_until(pipe, whole, ends[0], &sent);
	struct reading reading = start_reading("pipe", job_counts[_i % 3], off_cpu);
	for (unsigned round = 0; round < ROUNDS; round += g_rand_int_range(random, 0, 3)) {
		// The writer may be amid the next record.
		send_until(pipe, whole, ends[round] + g_rand_int_range(random, 0, 24), &sent);
		assert_same_text(stop_and_peek(&reading),
				 read_whole(format("cut%u", round), off_cpu, false));
	}
	send_until(pipe, whole, SIZE_MAX, &sent);
	close(pipe);
	ck_assert_int_eq(rename(whole, "pipe"), 0); // Warnings have its name.
	const char *expected = read_whole("pipe", off_cpu, true);
	assert_contains(expected, "lib1.so");
	assert_same_text(read_to_end(&reading, true), expected);
}

TEST_EACH(stops_in_a_file_leave_no_trace, job_counts)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	for (unsigned round = 0; round < ROUNDS; round++)
		given_random_round(random, round, 1000);
	const char *path = write_recording();
	struct reading reading = start_reading(path, job_counts[_i], false);
	unsigned stops = 0;
	const char *last = NULL;
	for (; !pipeline_has_ended(aggregation_pipeline(reading.aggregation)); stops++)
		last = stop_and_peek(&reading);
	ck_assert_uint_gt(stops, 3);
	assert_same_text(last, read_whole(path, false, false));
	assert_same_text(read_to_end(&reading, true), read_whole(path, false, true));
}

TEST(stops_leave_no_trace_in_spans)
{
	span = (struct span_names){ "begin", "end" };
	given_event(.name = "begin");
	given_event(.name = "end");
	for (uint64_t i = 0; i < 80000; i++) {
		given_sample(.time = 1 + i, .event = i / 7 % 2, .pid = 100 + (int)(i % 7),
			     .ip = 0x10);
		if (i % 1000 == 999)
			given_round();
	}
	const char *path = write_recording();
	struct reading reading = start_reading(path, 2, false);
	bool has_shown_spans = false;
	while (!pipeline_has_ended(aggregation_pipeline(reading.aggregation))) {
		bool is_empty = g_str_has_prefix(stop_and_peek(&reading), "0 samples");
		has_shown_spans |=
			!is_empty && !pipeline_has_ended(aggregation_pipeline(reading.aggregation));
	}
	ck_assert(has_shown_spans);
	assert_same_text(read_to_end(&reading, true), read_whole(path, false, true));
}

// What waits for later rounds may hold the end of a sleep.
TEST(a_stop_makes_no_wait_longer_than_it_was)
{
	more_needs = NEEDS_WAKER_STACKS;
	given_wall_events();
	given_start(1, 101);
	for (uint64_t time = 10; time < 100000; time += 20) {
		given_leaving(time, 101, SLEEPING, "main");
		given_arrival(time + 10, 101);
		if (time % 2000 == 10)
			given_round();
	}
	const char *path = write_recording();
	struct reading reading = start_reading(path, 2, false);
	unsigned stops_with_time = 0;
	while (!pipeline_has_ended(aggregation_pipeline(reading.aggregation))) {
		succeed(pipeline_advance(aggregation_pipeline(reading.aggregation), LONG_AGO));
		SCOPED(profile_destroy)
		struct profile *profile = aggregation_peek(reading.aggregation, NULL);
		for (size_t i = 0; i < profile->entry_count; i++)
			ck_assert_uint_le(profile->entries[i]->largest, US(10));
		stops_with_time += profile->entry_count > 0;
	}
	ck_assert_uint_gt(stops_with_time, 1);
	assert_same_text(read_to_end(&reading, true), read_whole(path, false, true));
}

// GLib writes a consistent file by renaming a new one over the old.
#define IN_PLACE G_FILE_SET_CONTENTS_NONE
#define BY_RENAMING G_FILE_SET_CONTENTS_CONSISTENT
#define EARLY_LINE "1000 10 early\n"

struct map_change {
	const char *first_map; // NULL for none.
	uint64_t sample_type;  // Chains have the map read at once, and not only in the end.
	GFileSetContentsFlags way;
};

static const struct map_change map_changes[] = {
	{ EARLY_LINE, CHAIN_SAMPLE_TYPE, IN_PLACE }, { EARLY_LINE, CHAIN_SAMPLE_TYPE, BY_RENAMING },
	{ EARLY_LINE, FLAT_SAMPLE_TYPE, IN_PLACE },  { EARLY_LINE, FLAT_SAMPLE_TYPE, BY_RENAMING },
	{ NULL, FLAT_SAMPLE_TYPE, IN_PLACE },
};

// Leaves a sample in the pipe that only the second map can name.
static struct reading change_map_after_a_stop(struct map_change change, const char *second_map,
					      int *pipe)
{
	size_t sent = 0;
	const char *path = format("tmp/perf-%d.map", DEFAULT_PID);
	write_text(change.first_map ? path : "tmp/other", change.first_map ?: "");
	*pipe = open_pipe();
	given_event(.sample_type = change.sample_type);
	given_string_feature(GIVEN_HOSTNAME, g_get_host_name());
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "//anon");
	given_sample(.time = 10, .ip = 0x1008);
	given_round();
	send_until(*pipe, write_recording(.pipe = true), SIZE_MAX, &sent);
	struct reading reading = start_reading("pipe", 2, false);
	ck_assert(!strstr(stop_and_peek(&reading), "early") == !change.first_map);

	ck_assert(g_file_set_contents_full(path, second_map, -1, change.way, 0644, NULL));
	given_sample(.time = 20, .ip = 0x1018);
	send_until(*pipe, write_recording(.pipe = true), SIZE_MAX, &sent);
	return reading;
}

TEST_EACH(a_perf_map_may_grow_after_a_stop, map_changes)
{
	int pipe;
	struct reading reading =
		change_map_after_a_stop(map_changes[_i], EARLY_LINE "1010 10 late\n", &pipe);
	assert_contains(stop_and_peek(&reading), "late");
	close(pipe);
	const char *text = read_to_end(&reading, false);
	assert_contains(text, "early");
	assert_contains(text, "late");
}

TEST_LOOP(a_perf_map_that_starts_anew_does_not_continue_the_one_that_was_read, 2)
{
	int pipe;
	struct reading reading =
		change_map_after_a_stop(map_changes[_i], "1000 10 other\n1010 10 other\n", &pipe);
	close(pipe);
	const char *text = read_to_end(&reading, false);
	assert_contains(text, "early");
	ck_assert_msg(!strstr(text, "other"), "%s", text);
}

TEST(pruning_keeps_only_what_is_running)
{
	const uint64_t second = 1000000000;
	given_comm(.time = 1, .name = "server", .exec = true);
	given_mmap(.time = 1, .start = 0x1000, .size = 0x1000, .path = "/server");
	for (int32_t pid = 1000; pid < 1200; pid++) {
		uint64_t time = (uint64_t)pid * second;
		given_fork(.time = time, .pid = pid, .ppid = DEFAULT_PID, .ptid = DEFAULT_PID);
		given_comm(.time = time + 1, .pid = pid, .name = format("job%d", pid),
			   .exec = true);
		given_mmap(.time = time + 2, .pid = pid, .start = 0x1000, .size = 0x1000,
			   .path = format("/job%d", pid));
		given_exit(.time = time + 3, .pid = pid, .ppid = DEFAULT_PID);
	}
	int pipe = open_pipe();
	fcntl(pipe, F_SETPIPE_SZ, 1 << 20);
	size_t sent = 0;
	struct reading reading = { 0 };
	for (uint64_t time = 2000; time < 2005; time++) {
		given_sample(.time = time * second, .ip = 0x1010);
		given_round();
		send_until(pipe, write_recording(.pipe = true), SIZE_MAX, &sent);
		reading = reading.run ? reading : start_reading("pipe", 2, false);
		succeed(pipeline_advance(aggregation_pipeline(reading.aggregation), LONG_AGO));
	}
	profile_destroy(aggregation_take(reading.aggregation, NULL));
	struct ingest *ingest = pipeline_ingest(aggregation_pipeline(reading.aggregation));
	ck_assert_uint_gt(ingest_thread_name_count(ingest), 200);

	struct symcache *cache = symcache_create(reading.run, &symbols);
	succeed(aggregation_use_cache(reading.aggregation, cache));
	symcache_destroy(reading.cache);
	reading.cache = cache;
	struct module_table *old_modules = reading.run->modules;
	reading.run->modules = module_table_create();
	ingest_prune(ingest);
	module_table_destroy(old_modules);
	ck_assert_uint_eq(module_table_count(reading.run->modules), 1);
	ck_assert_uint_eq(ingest_thread_name_count(ingest), 2); // With "swapper".
	close(pipe);
	assert_matches(read_to_end(&reading, false), "^1 1 server .* server \\[\\.\\] 0x0+10$");
}
