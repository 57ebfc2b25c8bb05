// Where binaries and debug files are found, and which are turned down.
#include <arpa/inet.h>
#include <elf.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/given.h"
#include "support/names.h"

#define WITH_DWARF "bump < first"

// A library as it was recorded. The commands of a test know it as app/lib.so, and $ID as the path
// of its build id.
struct subject {
	struct module module;
	uint64_t offset;
};

static const char *build_library(const char *output, const char *flags)
{
	return compile(.source = "freestanding.c", .output = output,
		       .flags = format("-O2 -g -shared -fPIC -nostdlib -fcf-protection=none %s",
				       flags));
}

static struct subject make_subject(void)
{
	run_ok("mkdir", "app");
	const char *path = build_library("app/lib.so", ""), *id = build_id_of(path);
	g_setenv("ID", format(".build-id/%.2s/%s", id, id + 2), true);
	return (struct subject){ *module_of_file(path), offset_of_symbol(path, "first") };
}

static const char *names_of(struct symbolizer *symbolizer, const struct subject *subject)
{
	return names_at(symbolizer, &subject->module, subject->offset);
}

#define MOVE(to) "install -D app/lib.so " to " && rm app/lib.so"
#define SPLIT(link, to)                                                                            \
	"objcopy --only-keep-debug app/lib.so " link " && objcopy -S --add-gnu-debuglink=" link    \
	" app/lib.so && install -D " link " " to " && rm " link

static const struct {
	const char *command;
	struct symcache_options options;
} places[] = {
	{ MOVE("root$PWD/app/lib.so"), { .symfs = "root" } },
	{ MOVE("flat/lib.so"), { .symfs = "flat/" } },
	{ .command = MOVE(".debug/$ID/elf") },
	{ .command = MOVE(".debug/$ID") },
	{ MOVE("cache/$ID/elf"), { .buildid_dir = "cache" } },
	{ .command = "install -D app/lib.so .debug/$ID/elf && strip app/lib.so" },
	{ .command = SPLIT("lib.dbg", ".debug/$ID/debug") },
	{ .command = SPLIT("lib.dbg", "app/lib.dbg") },
	{ .command = SPLIT("lib.dbg", "app/.debug/lib.dbg") },
	// The link names the stripped file itself.
	{ .command = SPLIT("lib.so", "app/.debug/lib.so") },
	{ .command = SPLIT("lib.dbg", "extra/$ID.debug") },
	{ .command = SPLIT("lib.dbg", "extra$PWD/app/lib.dbg") },
	{ SPLIT("lib.dbg", "root/usr/lib/debug/$ID.debug") " && " MOVE("root$PWD/app/lib.so"),
	  { .symfs = "root" } },
};

TEST_EACH(files_are_found_in_each_usual_place, places)
{
	struct subject subject = make_subject();
	shell_ok("%s", places[_i].command);
	struct symcache_options options = places[_i].options;
	options.inlines = true;
	options.debug_dirs = STRINGS("nowhere", "extra");
	struct symbolizer *symbolizer = symbolizer_create(&options);
	ck_assert_str_eq(names_of(symbolizer, &subject), WITH_DWARF);
	ck_assert_str_eq(warnings_of(symbolizer), "");
	ck_assert(symcache_module_debug_data(symbolizer->cache, &subject.module).has_dwarf);
}

// So small a library shares only its strings.
TEST_LOOP(a_dwz_file_with_an_absolute_link_is_found_under_a_given_folder, 2)
{
	require_tool("dwz");
	struct subject subject = make_subject();
	shell_ok("cp app/lib.so twin && dwz -m common -M /usr/lib/debug/.dwz/common app/lib.so twin"
		 " && install -D common root/usr/lib/debug/.dwz/common");
	struct symbolizer *symbolizer =
		_i ? new_symbolizer(.inlines = true, .symfs = "root")
		   : new_symbolizer(.inlines = true, .debug_dirs = STRINGS("root/usr/lib/debug"));
	ck_assert_str_eq(names_of(symbolizer, &subject), WITH_DWARF);
	assert_lacks(warnings_of(symbolizer), "shared debug files");
}

TEST(a_deleted_file_is_found_if_the_same_build_is_back)
{
	struct subject subject = make_subject();
	subject.module.path = format("%s (deleted)", subject.module.path);
	ck_assert_str_eq(names_of(new_symbolizer(), &subject), "first");
	subject.module.build_id = (struct build_id){ 0 };
	ck_assert_str_eq(names_of(new_symbolizer(), &subject), "?");
}

TEST(another_build_is_turned_down_and_the_cache_has_the_right_one)
{
	struct subject subject = make_subject();
	shell_ok(MOVE("cache/$ID/elf"));
	const char *other_id = build_id_of(build_library("app/lib.so", "-Dfirst=other"));
	struct symbolizer *symbolizer = new_symbolizer();
	ck_assert_str_eq(names_of(symbolizer, &subject), "?");
	assert_matches(warnings_of(symbolizer), "build id differs .*: \\S+/app/lib.so$");
	struct module_file file = symcache_module_file(symbolizer->cache, &subject.module);
	ck_assert_int_eq(file.state, FILE_OF_OTHER_BUILD);
	ck_assert_str_eq(build_id_format(&file.build_id, (char[BUILD_ID_TEXT_SIZE]){ 0 }),
			 other_id);

	ck_assert_str_eq(names_of(new_symbolizer(.buildid_dir = "cache"), &subject), "first");
}

static const char *const build_id_flags[] = { "-Wl,--build-id", "-Wl,--build-id=none" };

TEST_EACH(a_debug_file_of_another_build_is_passed_over, build_id_flags)
{
	run_ok("mkdir", "app");
	const char *path = build_library("app/lib.so", build_id_flags[_i]);
	uint64_t offset = offset_of_symbol(path, "first");
	shell_ok(SPLIT("lib.dbg", "app/lib.dbg"));
	build_library("app/lib.dbg", format("-Dbump=other %s", build_id_flags[_i]));
	ck_assert_str_eq(names_at(new_symbolizer(.inlines = true), module_of_file(path), offset),
			 "first");
}

TEST(what_is_no_binary_counts_as_missing_in_one_warning)
{
	struct subject subject = make_subject();
	shell_ok("mkfifo a && mkdir b && echo text >c && objcopy --only-keep-debug app/lib.so d");
	struct symbolizer *symbolizer = new_symbolizer();
	for (const char *const *path = STRINGS("e", "d", "c", "b", "a"); *path; path++)
		ck_assert_str_eq(names_at(symbolizer, new_module(.path = *path), subject.offset),
				 "?");
	assert_matches(warnings_of(symbolizer), "\\A.*missing files: a, b, c and 2 more\\z");
}

PLAIN_TEST(the_contents_of_perf_archive_name_a_program_that_is_gone)
{
	const char *perf = require_perf(perf_count() - 1),
		   *program = compile(.source = "callback.c");
	perf_record(perf, "perf.data", "-e", "cpu-clock:u", program);
	// What `perf archive` packs, which Debian does not ship with every perf.
	shell_ok("%s buildid-cache --add program && tar -cf archive.tar -C .debug . && "
		 "rm -r .debug program && mkdir unpacked && tar -xf archive.tar -C unpacked",
		 perf);
	assert_lacks(fastreport_ok("script"), " leaf");
	assert_contains(fastreport_ok("script", "--buildid-dir", "unpacked"), " leaf");
}

static void die_with_test(void *unused G_GNUC_UNUSED)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static GPid start(const char *command)
{
	GPid pid;
	ck_assert(g_spawn_async(NULL, (char **)STRINGS("/bin/sh", "-c", command), NULL,
				G_SPAWN_DO_NOT_REAP_CHILD, die_with_test, NULL, &pid, NULL));
	return pid;
}

static void stop(GPid pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static void wait_until(const char *condition)
{
	shell_ok("for i in $(seq 600); do %s && exit; sleep 0.05; done; exit 1", condition);
}

TEST(a_running_containers_files_are_found_through_its_root)
{
	if (run("unshare", "-Urm", "true").status != 0)
		skip_test("no namespaces may be made here");
	struct subject subject = make_subject();
	shell_ok(MOVE("image/lib.so"));
	GPid container =
		start("exec unshare -Urm sh -c 'mount -t tmpfs none app && mv image/lib.so app && "
		      "touch ready && exec sleep 60'");
	wait_until("test -e ready");
	ck_assert_str_eq(names_of(new_symbolizer(.inlines = true), &subject), WITH_DWARF);
	stop(container);
	ck_assert_str_eq(names_of(new_symbolizer(), &subject), "?");
}

static int free_port(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, size), 0);
	ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&address, &size), 0);
	close(fd);
	return ntohs(address.sin_port);
}

PLAIN_TEST(debuginfod_is_asked_only_if_set_and_only_for_sampled_files)
{
	const char *server_program = require_tool("debuginfod");
	struct subject subject = make_subject();
	shell_ok(SPLIT("lib.dbg", "served/lib.dbg") " && " MOVE("served/lib.so"));
	const char *idle_id = build_id_of(build_library("served/idle.so", "-Dfirst=idle"));
	int port = free_port();
	GPid server = start(format("exec %s -vvv -p %d -d :memory: -c 1 -F served >log 2>&1",
				   server_program, port));
	wait_until("test $(grep -c 'recorded buildid.* atype=' log) = 3");
	ck_assert_str_eq(names_of(new_symbolizer(), &subject), "?");

	g_setenv("no_proxy", "127.0.0.1", true);
	g_setenv("DEBUGINFOD_URLS", format("http://127.0.0.1:%d", port), true);
	g_setenv("DEBUGINFOD_CACHE_PATH", scratch_path("fetched"), true);
	given_mmap(.start = 0x10000, .size = 0x10000, .path = subject.module.path,
		   .build_id = build_id_of("served/lib.so"));
	given_mmap(.start = 0x20000, .size = 0x10000, .path = "/idle.so", .build_id = idle_id);
	given_sample(.time = 5, .ip = 0x10000 + subject.offset);
	write_recording();
	assert_matches(fastreport_ok("script"), "bump.*inlined.*\\n.*first");
	assert_lacks(run_ok("ls", "fetched"), idle_id);

	stop(server);
	g_setenv("DEBUGINFOD_CACHE_PATH", scratch_path("empty"), true);
	assert_contains(fastreport("script").err, "debuginfod failed: Connection refused");
}
