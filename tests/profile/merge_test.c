// Several inputs, `merge` and shards.
#include "support/toy.h"

#define assert_same_files(a, b) run_ok("cmp", a, b)

static void assert_fails(struct outcome outcome, const char *message)
{
	ck_assert_int_eq(outcome.status, 1);
	assert_contains(outcome.err, message);
}

static const char *rows(const char *inputs, const char *keys)
{
	return squeeze(shell_ok("fastreport report %s -s %s -F sample,%s --no-children -g none | "
				"grep -v '^#'",
				inputs, keys, keys));
}

// Its events, threads and addresses overlap with those of other seeds.
static void record_random(const char *path, unsigned seed, int samples)
{
	static const char *const events[] = { "cycles", "instructions", "faults" };
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	forget_recording();
	given_event(.name = events[seed % 3]);
	given_event(.name = events[(seed + 1) % 3]);
	given_string_feature(GIVEN_HOSTNAME, format("host%u", seed % 2));
	given_comm(.time = 1, .name = seed % 2 ? "odd" : "even");
	given_mmap(.time = 2, .start = 0x1000, .size = 0x1000, .path = "/lib.so");
	given_lost_samples(.time = 3, .count = seed);
	for (int i = 0; i < samples; i++) {
		uint32_t bits = g_rand_int(random);
		given_sample(.time = 10 + i, .event = bits & 1,
			     .tid = DEFAULT_PID + (bits >> 1 & 1), .cpu = bits >> 2 & 3,
			     .period = 1 + (bits >> 20), .ip = 0x1000 + (bits >> 4 & 7),
			     .chain = WORDS(PERF_CONTEXT_USER, 0x1000 + (bits >> 4 & 7),
					    0x1100 + (bits >> 8 & 0xff)));
	}
	write_recording(.path = path);
}

static const char *const label_choices[] = { "", "--keep cpu", "--drop host,file,thread" };

TEST_EACH(the_result_depends_on_neither_order_nor_grouping_nor_jobs, label_choices)
{
	for (unsigned i = 0; i < 4; i++)
		record_random(format("%u.data", i), i, 3000);
	shell_ok("set -e; m='fastreport merge %s'\n"
		 "$m 0.data 1.data 2.data 3.data -o all --jobs 1\n"
		 "$m 3.data 1.data -o x --jobs 3; $m 2.data -o y; $m y 0.data -o y\n"
		 "$m y x -o grouped --jobs 5; $m x 2.data 0.data -o mixed --split cpu\n"
		 "$m all -o again; fastreport export --format pprof %s -i x -i y -o exported",
		 label_choices[_i], label_choices[_i]);
	for (const char *const *other = STRINGS("grouped", "mixed", "again", "exported"); *other;
	     other++)
		assert_same_files("all", *other);
	assert_same_text(fastreport_ok("report", "-i", "all"),
			 shell_ok("fastreport report -i0.data -i1.data -i2.data -i3.data"));
}

static void record_toy(const char *path, const char *host, const char *event, unsigned count)
{
	forget_recording();
	given_event(.name = event);
	given_string_feature(GIVEN_HOSTNAME, host);
	if (count % 2)
		given_toy_file(format("%s/app", host), "main", "parse");
	else
		given_toy_file(format("%s/app", host), "added", "parse", "main");
	given_toy_samples(.count = count, .stack = "main;parse");
	write_recording(.path = path);
}

TEST(builds_merge_by_name_and_hosts_and_files_are_keys_and_filters)
{
	record_toy("a.data", "alpha", "cycles", 3);
	record_toy("b.data", "beta", "cycles", 4);
	fastreport_ok("merge", "a.data", "b.data", "-o", "all");
	for (const char *const *in = STRINGS("-i a.data -i b.data", "-i all"); *in; in++) {
		assert_same_text(rows(*in, "dso,sym"), "7 app [.] parse\n");
		assert_same_text(rows(*in, "host,file"), "3 alpha a.data\n4 beta b.data\n");
		assert_same_text(rows(format("%s --hosts alpha", *in), "sym"), "3 [.] parse\n");
		assert_same_text(rows(format("%s --files b.data", *in), "sym"), "4 [.] parse\n");
		assert_same_text(shell_ok("fastreport export --format folded %s | wc -l", *in),
				 "1\n");
	}
}

TEST(different_events_stay_apart)
{
	record_toy("a.data", "alpha", "cycles", 3);
	record_toy("b.data", "beta", "instructions", 4);
	assert_matches(fastreport_ok("report", "-i", "a.data", "-i", "b.data"),
		       "(?s)Samples: 3 +of event 'cycles'.*Samples: 4 +of event 'instructions'");
}

TEST(a_list_is_read_as_people_write_it)
{
	record_random("a b.data", 1, 5);
	record_random("c.data", 2, 5);
	write_text("list", "\xef\xbb\xbf# hosts\r\n  c.data \r\n\r\na b.data");
	fastreport_ok("merge", "@list", "-o", "listed");
	fastreport_ok("merge", "a b.data", "-i", "c.data", "-o", "named");
	assert_same_files("listed", "named");
	write_text("empty", "# nothing\n");
	assert_fails(fastreport("report", "-i", "@empty"), "names no file");
	assert_fails(fastreport("report", "-i", "@gone"), "gone");
}

TEST(an_unreadable_input_fails_the_merge_unless_told_to_keep_going)
{
	record_random("good.data", 1, 5);
	fastreport_ok("merge", "good.data", "-o", "good");
	shell_ok("head -c 100 good >cut; echo text >bad.data");
	for (const char *const *bad = STRINGS("cut", "bad.data", "gone"); *bad; bad++) {
		assert_fails(fastreport("merge", "good", *bad, "-o", "out"),
			     format("read %s", *bad));
		ck_assert(!g_file_test("out", G_FILE_TEST_EXISTS));
		struct outcome outcome =
			fastreport("merge", "good", *bad, "-o", "kept", "--keep-going");
		ck_assert_int_eq(outcome.status, 0);
		assert_contains(outcome.err, *bad);
		assert_same_files("kept", "good");
	}
	assert_fails(fastreport("merge", "cut", "-o", "out", "--keep-going"), "no input");
	assert_fails(fastreport("merge", "good", "-o", "good.data"), "not replaced");
}

static const struct {
	const char *inputs;
	int count;
} cuts[] = { { "0.data", 3 },
	     { "0.data 1.data", 3 },
	     { "0.data 1.data 2.pb.gz", 2 },
	     { "0.data 2.pb.gz", 4 },
	     { "2.pb.gz", 2 } };

TEST_EACH(merged_shards_equal_the_whole, cuts)
{
	record_random("0.data", 3, 30000);
	record_random("1.data", 1, 10);
	record_random("2.data", 2, 10);
	fastreport_ok("merge", "2.data", "-o", "2.pb.gz");
	for (int i = 1; i <= cuts[_i].count; i++)
		shell_ok("fastreport merge %s --shard %d/%d --jobs %d --split %s -o shard%d",
			 cuts[_i].inputs, i, cuts[_i].count, i, i % 2 ? "cpu" : "time", i);
	shell_ok("fastreport merge %s -o whole && fastreport merge shard? -o merged",
		 cuts[_i].inputs);
	assert_same_files("whole", "merged");
	if (strstr(cuts[_i].inputs, "0.data"))
		ck_assert_str_ne(rows("-i shard1", "comm"), rows("-i whole", "comm"));
}

TEST(a_missing_or_repeated_shard_is_an_error)
{
	record_random("a.data", 1, 50);
	record_random("b.data", 2, 50);
	shell_ok("set -e; for i in 1 2 3; do fastreport merge a.data --shard $i/3 -o a$i; done\n"
		 "fastreport merge b.data --shard 2/3 -o b2; fastreport merge --partial a1 a3 -o "
		 "a13\n"
		 "fastreport merge a.data b.data --shard 1/2 -o list1; cp a1 copy");
	assert_fails(fastreport("merge", "a1", "a3", "-o", "out"), "shard 2/3 is missing");
	assert_fails(fastreport("merge", "a13", "-o", "out"), "shard 2/3 is missing");
	assert_fails(fastreport("merge", "a1", "b2", "a3", "-o", "out"), "is missing");
	assert_fails(fastreport("merge", "list1", "-o", "out"), "shard 2/2 is missing");
	assert_fails(fastreport("merge", "a.data", "a1", "-o", "out"), "is missing");
	assert_fails(fastreport("merge", "a13", "gone", "--keep-going", "-o", "out"), "is missing");
	assert_fails(fastreport("merge", "a13", "a2", "copy", "-o", "out"),
		     "shard 1/3 is given twice, in a13 and in copy");
	assert_fails(fastreport("report", "-i", "a1", "-i", "a2"), "shard 3/3 is missing");
	fastreport_ok("merge", "a13", "--shard", "2/2", "-o", "empty");
	assert_fails(fastreport("report", "-i", "empty"), "shard 1/2 is missing");
	assert_contains(fastreport("report", "-i", "a1").err, "the totals are of a part");
	assert_contains(fastreport("merge", "a13", "a2", "a.data", "-o", "out").err,
			"hold the same samples");
	for (const char *const *bad = STRINGS("0/2", "3/2", "1", "1/2/3", ""); *bad; bad++)
		ck_assert_int_eq(fastreport("report", "-i", "a.data", "--shard", *bad).status, 2);
}

static const char *const shapers[] = { "--comms=odd", "--time=0%-50%", "--max-stack=1",
				       "--no-inline", "--no-demangle", "--stitch",
				       "--drop=file" };

TEST_EACH(shards_made_with_different_options_are_refused, shapers)
{
	record_random("a.data", 1, 50);
	record_random("b.data", 2, 50);
	for (const char *const *in = STRINGS("a.data", "a.data b.data"); *in; in++) {
		shell_ok("set -e; m='fastreport merge %s'; option=%s\n"
			 "$m --shard 1/2 $option -o one; $m --shard 2/2 $option -o two\n"
			 "$m --shard 2/2 -o plain; fastreport merge one two -o all",
			 *in, shapers[_i]);
		assert_fails(fastreport("merge", "one", "plain", "-o", "all"),
			     format("one with %s, and plain with none", shapers[_i]));
	}
}

TEST(the_filters_of_an_inner_merge_stay_with_its_shards)
{
	record_random("a.data", 1, 50);
	shell_ok("set -e; m='fastreport merge'; $m a.data --shard 1/2 -o one\n"
		 "$m one --partial --tid 101 -o inner; $m a.data --shard 2/2 -o two");
	assert_fails(fastreport("merge", "inner", "two", "-o", "all"), "inner with --tid=101,");
	fastreport_ok("merge", "inner", "two", "--tid=101", "-o", "all");
	shell_ok("fastreport merge a.data --tid 101 -o - | cmp - all");
}

TEST(no_output_replaces_a_list_or_what_it_names)
{
	record_random("2.data", 1, 5);
	shell_ok("echo 2.data >list; tar czf backup.tar.gz list; cksum 2.data list *.gz >sums");
	for (const char *const *line =
		     STRINGS("export --format folded -i @list -o ./2.data",
			     "export --format pprof -i @<(cat list) -o 2.data",
			     "export --format json -i @list -o list",
			     "flamegraph --format svg -i @list -o 2.data",
			     "flamegraph --format svg -i <(cat 2.data) --diff @list -o 2.data",
			     "merge @list -o 2.data", "merge @list -o list",
			     "merge @list -o backup.tar.gz");
	     *line; line++)
		assert_fails(shell("fastreport %s", *line), "replace");
	shell_ok("cksum 2.data list *.gz | cmp - sums");
}

TEST(labels_that_one_input_lacks_are_dropped_from_all)
{
	record_random("a.data", 1, 200);
	record_random("b.data", 2, 200);
	fastreport_ok("merge", "b.data", "--drop", "thread", "-o", "b");
	assert_contains(fastreport("merge", "a.data", "b", "-o", "mixed").err,
			"only if all inputs");
	fastreport_ok("merge", "a.data", "b.data", "--drop", "thread", "-o", "dropped");
	assert_same_files("mixed", "dropped");
}

TEST(several_recordings_keep_their_timelines)
{
	record_random("a.data", 1, 20);
	record_random("b.data", 4, 30);
	assert_same_text(rows("-i a.data -i b.data --event instructions", "time"),
			 rows("-i b.data -i a.data --event instructions", "time"));
	assert_contains(fastreport_ok("export", "--format=firefox", "-ia.data", "-ib.data"),
			"lib.so");
}
