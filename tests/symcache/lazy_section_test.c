// A lazy section gives the bytes that zlib packed, whatever helps it and whatever its cache is
// like.
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "support/command.h"
#include "support/deflated.h"
#include "symcache/common/helping.h"
#include "symcache/packed/lazy_section.h"

#define FOLDER ".cache/fastreport/debug"
#define HELPERS 3
#define SOMEONE_ELSE 12345

static struct problems problems;

static struct lazy_section *open_section(struct bytes packed, size_t size)
{
	return lazy_section_open((struct stream){ packed, .size = size },
				 (struct survey_plan){ 16 << 10, 12 }, &problems, "file");
}

static void assert_gives(struct bytes packed, struct bytes plain)
{
	struct lazy_section *section = open_section(packed, plain.size);
	ck_assert(section);
	struct bytes contents = lazy_section_contents(section);
	need_bytes(contents.data + plain.size / 2, UINT64_MAX);
	need_bytes(contents.data, plain.size / 2);
	ck_assert(contents.size == plain.size && !memcmp(contents.data, plain.data, plain.size));
	lazy_section_close(section);
}

static atomic_bool are_dismissed;

static bool is_dismissed(void *unused G_GNUC_UNUSED)
{
	return are_dismissed;
}

static void *help(void *unused G_GNUC_UNUSED)
{
	help_until(is_dismissed, NULL);
	return NULL;
}

static const struct {
	enum contents kind;
	struct deflation how;
} streams[] = {
	{ ENTRIES, { .level = 1, .block_size = 5000 } },
	{ ENTRIES, { .level = 9 } },
	{ ENTRIES, { .level = 1, .strategy = Z_FIXED } },
	{ ENTRIES, { .level = 1, .strategy = Z_HUFFMAN_ONLY, .block_size = 3000 } },
	{ TEXTS, { .level = 6, .block_size = 20000 } },
	{ NOISE, { .level = 1 } },
	{ RUNS, { .level = 6 } },
	{ RUNS, { .level = 1, .strategy = Z_RLE, .block_size = 100 } },
};

TEST_EACH(every_stream_gives_its_bytes_with_help_and_from_the_cache, streams)
{
	struct bytes plain = made_up_bytes(streams[_i].kind, 1 << 20, 1);
	struct bytes packed = deflate_bytes(plain, streams[_i].how);
	GThread *helpers[HELPERS];
	for (size_t i = 0; i < HELPERS; i++)
		helpers[i] = g_thread_new("helper", help, NULL);
	assert_gives(packed, plain);
	assert_gives(packed, plain);
	are_dismissed = true;
	wake_helpers();
	for (size_t i = 0; i < HELPERS; i++)
		g_thread_join(helpers[i]);

	const char *sum = shell_ok("cksum " FOLDER "/* && rm " FOLDER "/*");
	assert_gives(packed, plain);
	ck_assert_str_eq(shell_ok("cksum " FOLDER "/*"), sum);
}

TEST(a_guess_finds_the_next_block)
{
	struct stream stream = { deflated(made_up_bytes(ENTRIES, 100000, 1), .level = 1,
					  .block_size = 9000),
				 .size = 100000 };
	ck_assert(stream_unwrap(&stream));
	struct inflater inflater = { 0 };
	memset(inflater_start(&inflater, 0), 0, WINDOW_SIZE);
	for (int i = 0; i < 8; i++) {
		uint64_t start = inflater.position;
		ck_assert(inflater_step(&inflater, &stream));
		ck_assert_uint_eq(
			inflate_guess_block(stream.bytes, start + 1, stream.bytes.size * 8),
			inflater.position);
	}
	buffer_deinit(&inflater.out);
}

static struct bytes plain, packed;

static void given_stream(uint32_t seed)
{
	plain = made_up_bytes(ENTRIES, 100000, seed);
	packed = deflated(plain, .level = 1, .block_size = 5000);
}

TEST(only_what_is_needed_is_inflated)
{
	given_stream(1);
	struct lazy_section *section = open_section(packed, plain.size);
	const uint8_t *contents = lazy_section_contents(section).data;
	need_bytes(contents + 50000, 100);
	ck_assert_mem_eq(contents + 50000, plain.data + 50000, 100);
	ck_assert_mem_eq(contents + 1000, (uint8_t[100]){ 0 }, 100);
	ck_assert_mem_eq(contents + 99000, (uint8_t[100]){ 0 }, 100);
	lazy_section_close(section);
}

TEST(a_text_may_run_through_many_pieces)
{
	char *text = keep(g_strnfill(100000, 'x'));
	text[90000] = '\0';
	struct bytes all = { (uint8_t *)text, 100000 };
	struct lazy_section *section =
		open_section(deflated(all, .level = 1, .block_size = 999), all.size);
	const char *contents = (const char *)lazy_section_contents(section).data;
	ck_assert_uint_eq(strlen(need_text(contents + 5)), 89995);
	ck_assert_uint_eq(strlen(need_text(contents + 90001)), 9999);
	lazy_section_close(section);
}

TEST(a_damaged_stream_is_refused_and_not_cached)
{
	given_stream(1);
	ck_assert(!open_section(packed, plain.size - 1) && !open_section(packed, plain.size + 1));
	for (size_t at = 0; at < packed.size; at += at < 8 ? 4 : 997) {
		ck_assert(!open_section((struct bytes){ packed.data, at }, plain.size));
		uint8_t *byte = (uint8_t *)&packed.data[at];
		*byte ^= 0x15;
		ck_assert_msg(!open_section(packed, plain.size), "byte %zu", at);
		*byte ^= 0x15;
	}
	ck_assert_str_eq(run_ok("ls", "-A", FOLDER), "");
}

TEST(a_stream_that_changes_later_gives_no_wrong_bytes)
{
	given_stream(1);
	struct lazy_section *section = open_section(packed, plain.size);
	((uint8_t *)packed.data)[500] ^= 1;
	const uint8_t *contents = lazy_section_contents(section).data;
	need_bytes(contents, 1);
	ck_assert_mem_eq(contents, (uint8_t[5000]){ 0 }, 5000);
	ck_assert_uint_eq(problems.paths[PROBLEM_DEBUG_INFO_DAMAGED].count, 1);
	lazy_section_close(section);
}

TEST(the_cache_is_private_and_is_used_again)
{
	umask(0);
	given_stream(1);
	assert_gives(packed, plain);
	const char *listing =
		shell_ok("stat -c '%%a %%i' .cache/fastreport " FOLDER " " FOLDER "/*");
	assert_matches(listing, "\\A700 \\d+\n700 \\d+\n600 \\d+\n\\z");
	assert_gives(packed, plain);
	ck_assert_str_eq(shell_ok("stat -c '%%a %%i' .cache/fastreport " FOLDER " " FOLDER "/*"),
			 listing);
}

static const char *const damages[] = {
	"truncate -s 0 $f",
	"truncate -s -1 $f",
	"truncate -s 50000 $f",
	"truncate -s 20G $f",
	"echo more >>$f",
	"printf damage | dd of=$f bs=1 seek=40000 conv=notrunc",
	"printf damage | dd of=$f bs=1 seek=$(($(stat -c %s $f) - 100)) conv=notrunc",
	"printf damage | dd of=$f bs=1 seek=$(($(stat -c %s $f) - 30)) conv=notrunc",
	"cp other $f",
	"rm $f && mkfifo $f",
	"ln -sf $PWD/other $f",
	"chmod 666 $f",
	"rm -r .cache",
};

TEST_EACH(a_damaged_cache_changes_nothing_and_is_made_anew, damages)
{
	given_stream(2);
	assert_gives(packed, plain);
	shell_ok("mv " FOLDER "/* other");
	given_stream(1);
	assert_gives(packed, plain);
	shell_ok("f=$(echo " FOLDER "/*) && cp $f sound && %s", damages[_i]);
	assert_gives(packed, plain);
	assert_gives(packed, plain);
	ck_assert_str_eq(shell_ok("cmp sound " FOLDER "/* && stat -c %%a " FOLDER "/*"), "600\n");
}

TEST(the_cache_may_be_emptied_during_a_run)
{
	given_stream(1);
	struct lazy_section *section = open_section(packed, plain.size);
	shell_ok("truncate -s 0 " FOLDER "/* && rm -r .cache");
	need_bytes(lazy_section_contents(section).data, plain.size);
	ck_assert(!memcmp(lazy_section_contents(section).data, plain.data, plain.size));
	lazy_section_close(section);
}

TEST(the_files_that_were_used_longest_ago_make_room)
{
	given_stream(1);
	assert_gives(packed, plain);
	shell_ok("cd " FOLDER " && touch -d '9 days ago' * && for i in 1 2 3; do "
		 "f=$(printf %%032d.points $i); truncate -s 400MB $f; touch -d \"$i days ago\" $f; "
		 "done && truncate -s 2GB notes && touch -d '9 days ago' notes");
	assert_gives(packed, plain);
	given_stream(2);
	assert_gives(packed, plain);
	const char *names = run_ok("ls", FOLDER);
	assert_matches(names, "\\A0+1.points\n0+2.points\n\\w+.points\n\\w+.points\nnotes\n\\z");
	assert_lacks(names, "00003.points");
}

static const struct {
	const char *variable, *value, *preparation, *place;
} places[] = {
	{ "FASTREPORT_CACHE", "off", .place = "" },
	{ "FASTREPORT_CACHE", "a/b", .place = "./a/b\n" },
	{ "FASTREPORT_CACHE", "", .place = "./" FOLDER "\n" },
	{ "FASTREPORT_CACHE", "/dev/null", .place = "" },
	{ "FASTREPORT_CACHE", "/proc/self", .place = "" },
	{ "FASTREPORT_CACHE", "shared", "mkdir -m 777 shared", "" },
	{ "XDG_CACHE_HOME", "$PWD/xdg", .place = "./xdg/fastreport/debug\n" },
	{ "XDG_CACHE_HOME", "relative", .place = "./" FOLDER "\n" },
	{ "HOME", "$PWD/missing", .place = "" },
};

TEST_EACH(the_environment_says_where_the_cache_is, places)
{
	g_setenv(places[_i].variable,
		 shell_ok("%s; printf %%s \"%s\"", places[_i].preparation ?: "true",
			  places[_i].value),
		 true);
	given_stream(1);
	assert_gives(packed, plain);
	ck_assert_str_eq(shell_ok("find . -name '*.points*' -printf '%%h\\n'"), places[_i].place);
}

// As under sudo, if that keeps HOME. Who is not root cannot write there anyway.
TEST(nothing_is_left_in_the_home_of_another_user)
{
	run_ok("mkdir", "home");
	if (chown("home", SOMEONE_ELSE, SOMEONE_ELSE))
		chmod("home", 0555);
	g_setenv("HOME", scratch_path("home"), true);
	given_stream(1);
	assert_gives(packed, plain);
	g_setenv("FASTREPORT_CACHE", "home", true);
	assert_gives(packed, plain);
	ck_assert_str_eq(run_ok("ls", "-A", "home"), "");
}

TEST(no_link_in_the_home_of_another_user_is_followed)
{
	shell_ok("mkdir home elsewhere && ln -s ../elsewhere home/.cache");
	bool is_root = !chown("home", SOMEONE_ELSE, SOMEONE_ELSE) &&
		       !lchown("home/.cache", SOMEONE_ELSE, SOMEONE_ELSE);
	g_setenv("HOME", scratch_path("home"), true);
	given_stream(1);
	assert_gives(packed, plain);
	g_setenv("XDG_CACHE_HOME", scratch_path("home/.cache/"), true);
	assert_gives(packed, plain);
	// One's own links are followed.
	ck_assert_str_eq(run_ok("ls", "-A", "elsewhere"), is_root ? "" : "fastreport\n");
}

TEST(without_room_there_is_no_cache)
{
	given_stream(1);
	ck_assert(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 100000, RLIM_INFINITY }));
	assert_gives(packed, plain);
	ck_assert_str_eq(run_ok("ls", "-A", FOLDER), "");
}
