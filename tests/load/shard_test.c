// Shards meet their own set by what their options mean, also those that release 0.1.0 saved.
#include "profile/sum/shard_options.h"
#include "support/command.h"

// What tests/fixtures/shards/typed*.pb.gz share, and a third way to spell their filters.
#define SETTINGS                                                                                   \
	"--ignore 'no\\.such' --no-inline --max-stack 09 --demangle=short --drop host "            \
	"--percentage relative"
#define FILTERS "-c other,:100,other --pid 100-101,99 --time ,1000.0"

static void copy_fixtures(void)
{
	shell_ok("cp %s/[ab].data %s/*.pb.gz .", source_path("tests/fixtures/two-boots"),
		 source_path("tests/fixtures/shards"));
	write_text("names", "other\n:100\n");
}

static void save_shard(int index, const char *options, const char *output)
{
	shell_ok("fastreport merge a.data b.data --shard %d/2 %s -o %s", index, options, output);
}

static const char *samples_by_file(const char *inputs)
{
	return squeeze(shell_ok("fastreport report -q -g none -F sample,file %s", inputs));
}

static void assert_whole(const char *first, const char *second)
{
	fastreport_ok("merge", first, second, "-o", "all.pb.gz");
	const char *expected = samples_by_file("-i a.data -i b.data");
	assert_matches(expected, "^[1-9][0-9]* b.data$");
	assert_same_text(samples_by_file("-i all.pb.gz"), expected);
}

static const char *refusal(const char *first, const char *second)
{
	struct outcome merged = fastreport("merge", first, second, "-o", "all.pb.gz");
	ck_assert_int_eq(merged.status, 1);
	assert_contains(merged.err, "made with different options");
	return merged.err;
}

TEST(shards_of_the_first_release_merge_with_each_other)
{
	copy_fixtures();
	assert_whole("typed1.pb.gz", "typed2.pb.gz");
	assert_whole("listed1.pb.gz", "listed2.pb.gz");
	refusal("typed1.pb.gz", "listed2.pb.gz");
}

TEST(shards_of_the_first_release_merge_with_new_ones_that_mean_the_same)
{
	copy_fixtures();
	save_shard(2, FILTERS " " SETTINGS, "new.pb.gz");
	assert_whole("typed1.pb.gz", "new.pb.gz");
	save_shard(2, FILTERS " " SETTINGS " --comms file://names", "new.pb.gz");
	assert_whole("typed1.pb.gz", "new.pb.gz");
	save_shard(2, "--comms file://names", "new.pb.gz");
	assert_whole("listed1.pb.gz", "new.pb.gz");
}

static const char *const other_meanings[] = {
	"--comms :100",	 "--pid 99-102",    "--time 0,999", "--ignore nosuch",	     "--inline",
	"--max-stack 8", "--demangle=full", "--drop file",  "--percentage absolute", "--tid 100",
};

TEST_EACH(a_shard_of_the_first_release_refuses_one_that_means_more_or_less, other_meanings)
{
	copy_fixtures();
	save_shard(2, format(FILTERS " " SETTINGS " %s", other_meanings[_i]), "new.pb.gz");
	refusal("typed1.pb.gz", "new.pb.gz");
}

TEST(a_list_that_changed_between_two_shards_is_noticed)
{
	copy_fixtures();
	save_shard(1, "--comms file://names", "1.pb.gz");
	write_text("names", "other\n");
	save_shard(2, "--comms file://names", "2.pb.gz");
	assert_contains(refusal("1.pb.gz", "2.pb.gz"),
			"1.pb.gz with --comms=:100,other, and 2.pb.gz with --comms=other;");
}

static const char *options_of(enum filter_key key, const char *text)
{
	const char *texts[FILTER_KEY_COUNT] = { 0 };
	texts[key] = text;
	SCOPED(filter_destroy) struct filter *filter = NULL;
	ck_assert_ptr_null(filter_create(texts, &filter));
	g_autoptr(GString) options = g_string_new(NULL);
	shard_options_add_filter(options, filter);
	return keep(g_strchomp(g_strdup(options->str)));
}

static const struct {
	enum filter_key key;
	const char *typed, *saved;
} spellings[] = {
	{ FILTER_COMM, " b , a,,b", "--comms=a,b" },
	{ FILTER_SYMBOL, "map<int, int>::at,f", "--symbols=f,map<int, int>::at" },
	{ FILTER_CPU, "7,0,4-6,5,02", "--cpu=0,2,4-7" },
	{ FILTER_PID, "0,-1", "--pid=-1-0" },
	{ FILTER_TIME, "7, 1.50,2.0 1.75,3", "--time=1.5,3 7," },
	{ FILTER_TIME, ",10", "--time=0,10" },
	{ FILTER_TIME, "10%/3,10%/2,99.5%-100%", "--time=10%-30%,99.5%-100%" },
	{ FILTER_FOCUS, "b|a\n", "--focus=b|a\\n" },
};

TEST_EACH(a_filter_has_one_spelling_which_survives_being_read_again, spellings)
{
	ck_assert_str_eq(options_of(spellings[_i].key, spellings[_i].typed), spellings[_i].saved);
	ck_assert_str_eq(keep(shard_options_join(spellings[_i].saved, NULL)), spellings[_i].saved);
}

TEST(a_name_with_a_comma_is_not_two_names)
{
	write_text("one", "a,b\n");
	const char *one = keep(shard_options_join(options_of(FILTER_COMM, "file://one"), NULL));
	ck_assert(!shard_options_agree(one, options_of(FILTER_COMM, "a,b")));
}

TEST(a_list_that_a_saved_shard_names_is_not_opened)
{
	write_text("secret", "word\n");
	static const char *const lines[] = { "--comms=file://secret", "--comms=\\146ile://secret" };
	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
		ck_assert_str_eq(keep(shard_options_join(lines[i], NULL)), lines[i]);
}
