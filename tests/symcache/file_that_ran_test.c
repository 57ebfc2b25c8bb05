// Names come only from the file that ran. Two programs differ in nothing but a function's name:
// `first` has first_build(), and `second` has second_build(). The commands run them as ./app.
#include <sys/stat.h>
#include <sys/utsname.h>

#include "support/given.h"
#include "support/names.h"

#define PROGRAM                                                                                    \
	"#include <time.h>\n"                                                                      \
	"__attribute__((noinline)) void NAME(void) { for (volatile int i = 0; i < 999999; i++); }" \
	"int main(int count, char **words) {"                                                      \
	"  while (clock() < CLOCKS_PER_SEC / 40 * (count > 1 ? 1000 : 1)) NAME(); }"

static void build_programs(void)
{
	compile(.text = PROGRAM, .output = "first", .flags = "-O2 -g -static -DNAME=first_build");
	compile(.text = PROGRAM, .output = "second", .flags = "-O2 -g -static -DNAME=second_build");
}

static void given_programs(void)
{
	shell_ok("cp %s/{first,second} . && cp first app",
		 shared_fixture("builds", build_programs));
}

// Without -B, perf 6.1 lists the build ids of the files that it finds when it ends.
static const char *with_perf(const char *commands)
{
	const char *perf = require_perf(0);
	given_programs();
	perf_record(perf, "trial.data", "-B", "-e", "cpu-clock:u", "true");
	return format("set -e; rec() { %s record -q --no-bpf-event -e cpu-clock:u -F 2000 "
		      "-o perf.data \"$@\" >&2; }; %s",
		      perf, commands);
}

static void require_namespaces(void)
{
	if (run("unshare", "-Urm", "true").status != 0)
		skip_test("no namespaces may be made here");
}

#define REPLACE "rm app && cp second app"
// A change in the same tick of the clock as perf's last write may have come before that.
#define LATER "sleep 0.02; "
#define IN_ROOT "mkdir -p root$PWD && mv app root$PWD && cp second app && "
#define CHROOT "unshare -Ur chroot root $PWD/app"

static const char *const wrong_files[] = {
	"rec sh -c './app; " REPLACE "'",
	"rec -B sh -c './app; " REPLACE "'",
	"rec -B sh -c './app; rm app; cp -p second app'",
	"rec sh -c './app; cp second app'",
	"rec -B sh -c './app; cp second app'",
	"rec -N sh -c './app; cp -p second app'",
	// perf's link to the file hides its ctime.
	"rec sh -c './app; cp -p second app'",
	"touch -d 2020-01-01 second; rec sh -c './app; cp -p second app'; rm app",
	"mkdir new; " LATER "cp second new/app; " LATER "rec sh -c './app; cp -p new/app app'",
	// Only the build-id cache is left to tell.
	"rec sh -c './app; " REPLACE "'; rm app",
	"rec sh -c './app; sleep 0.05; cp second app'; rm app",
	"rec -B ./app; cp -p second app",
	"ln app link; rec -B ./app; cp -p second app",
	"rec ./app; rec -B ./app; cp -p second app",
	"rec -B ./app; " REPLACE "; cp perf.data copy; mv copy perf.data",
	"rec -B ./app; cp second app; cp perf.data copy; mv copy perf.data",
	"rec -B -k mono ./app; cp second app; touch perf.data",
	IN_ROOT "rec " CHROOT,
	IN_ROOT "rec -B " CHROOT,
	IN_ROOT "rec " CHROOT "; rm app",
};

PLAIN_TEST_EACH(another_file_at_the_path_gives_neither_names_nor_its_build_id, wrong_files)
{
	require_namespaces();
	shell_ok("%s", with_perf(wrong_files[_i]));
	struct outcome outcome = fastreport("script", "-F", "ip,sym,dso");
	assert_matches(outcome.out, "\\[unknown\\] \\(\\S+/app\\)");
	assert_lacks(outcome.out, "second_build");
	assert_matches(outcome.err, "(not used|missing).*/app");
	const char *written = shell_ok(
		"fastreport inject -b -o ids && fastreport inject -o plain && fastreport merge "
		"perf.data -o saved && fastreport buildid-list && fastreport buildid-list -H && "
		"for i in ids plain; do od -An -v -tx1 $i | tr -d ' \\n'; done && zcat saved | "
		"strings");
	assert_lacks(written, build_id_of("second"));
}

static const struct {
	const char *commands, *options;
} right_files[] = {
	{ "rec ./app", "" },
	{ "rec ./app; rm app", "" },
	{ "rec sh -c './app; cp -p app backup'", "" },
	{ "cp -p first app; rec sh -c './app; cp second other'", "" },
	{ "touch -d 2020-01-01 app; rec sh -c './app; cp second other'", "" },
	{ "rec sh -c 'cp -p first app; ./app'", "" },
	// As if within one tick of the clock.
	{ "rec ./app; exec 3<app; rm app; touch -d \"$(stat -Lc %z /dev/fd/3)\" perf.data", "" },
	{ "rec ./app; " REPLACE, "" },
	{ "rec -N ./app; " LATER "rm app; cp first app", "" },
	{ "rec -N ./app; " LATER "cp -p first app; chmod 700 app", "" },
	{ "rec -N ./app; " LATER "rm app; cp first app; cp perf.data copy; mv copy perf.data", "" },
	// The second recording links the program into the cache, which moves its ctime.
	{ "rec -B ./app; mv perf.data kept; rec ./app; mv kept perf.data", "" },
	// And ours puts a copy in the place of that link.
	{ "rec -B ./app; mv perf.data kept; rec ./app; fastreport record -F 999 ./app; mv kept "
	  "perf.data",
	  "" },
	{ "rec -B ./app; gzip perf.data; mv perf.data.gz perf.data", "" },
	{ "rec -B ./app; mkdir flat; cp app flat; " REPLACE, "--symfs flat" },
	{ "rec -B ./app; " LATER "chmod 700 app", "--symfs /" },
	{ IN_ROOT "rec " CHROOT, "--symfs root" },
	{ IN_ROOT "rec " CHROOT "; cp -r root image; rm -r root", "--symfs image" },
	{ IN_ROOT "rec -N " CHROOT "; rm app", "--symfs root" },
	{ IN_ROOT "rec -B " CHROOT "; mv root$PWD root/moved; ln -s /moved root$PWD",
	  "--symfs root" },
	{ "rec -B ./app; mkdir links; ln -s $PWD/first links/app; rm app", "--symfs links" },
};

PLAIN_TEST_EACH(the_build_that_ran_gives_names, right_files)
{
	require_namespaces();
	shell_ok("%s", with_perf(right_files[_i].commands));
	const char *options = right_files[_i].options;
	assert_contains(shell_ok("fastreport report %s", options), "first_build");
	assert_contains(shell_ok("fastreport inject -b %s -o ids && fastreport buildid-list -i ids",
				 options),
			build_id_of("first"));
}

static const char *const two_builds[] = {
	"rec sh -c './app; " REPLACE "; ./app'",
	"rec -B sh -c './app; cp second app; ./app'",
};

PLAIN_TEST_EACH(of_two_builds_at_one_path_only_the_later_is_named_from_the_file, two_builds)
{
	shell_ok("%s", with_perf(two_builds[_i]));
	assert_matches(shell_ok("fastreport script -F pid,ip,sym,dso | grep /app | "
				"awk '/second_build/ { n[$1] = 1 } !seen[$1]++ { pids[++c] = $1 } "
				"END { print c, n[pids[1]] + 0, n[pids[2]] + 0 }'"),
		       "^2 0 1$");
}

// The loop of `second` starts one byte later.
static void given_loops(void)
{
	const char *text = ".globl _start; _start: mov $500000, %ecx; .fill 64 + SHIFT, 1, 0x90\n"
			   ".type NAME, @function; NAME:\n"
			   ".rept 64; imul $0xffffffff90909090, %rax; .endr; dec %ecx; jnz NAME\n"
			   "mov $60, %eax; xor %edi, %edi; syscall; .size NAME, . - NAME";
	const char *flags = "-static -nostdlib -Wl,--build-id -x assembler-with-cpp";
	compile(.text = text, .output = "first",
		.flags = format("%s -DNAME=first_build -DSHIFT=0", flags));
	compile(.text = text, .output = "second",
		.flags = format("%s -DNAME=second_build -DSHIFT=1", flags));
	shell_ok("cp $(command -v cp) put && cp -p first app");
}

static const struct {
	const char *commands;
	bool is_named;
} linked_files[] = {
	{ "rec sh -c './app; ./put -p second app'", false },
	{ "rec sh -c './app; ./put -p second app; ./app'", false },
	{ "rec -B ./app; mv perf.data kept; cp -p second app; rec ./app; mv kept perf.data",
	  false },
	{ "rec sh -c './app; ./put -p second other'", true },
	{ "rec -B ./app; mv perf.data kept; rec ./app; mv kept perf.data", true },
};

PLAIN_TEST_EACH(where_a_link_hides_the_ctime_samples_must_fit_the_instructions, linked_files)
{
	const char *commands = with_perf(linked_files[_i].commands);
	given_loops();
	shell_ok("%s", commands);
	const char *first = shell_ok("fastreport script -F pid,ip,sym,dso | grep /app | "
				     "awk 'NR == 1 { pid = $1 } $1 == pid'");
	assert_lacks(first, "second_build");
	assert_contains(first, linked_files[_i].is_named ? "first_build" : "[unknown]");
}

PLAIN_TEST(the_hosts_program_keeps_its_names_beside_a_containers)
{
	require_namespaces();
	shell_ok("%s", with_perf(IN_ROOT "rec -B sh -c \"" CHROOT "; ./app\""));
	assert_matches(fastreport_ok("script", "--symfs", "root", "-F", "ip,sym"),
		       "(?s)first_build.*second_build");
}

// A file in the lower layer is copied up by perf's link to it.
PLAIN_TEST(files_on_an_overlay_keep_their_names)
{
	require_namespaces();
	const char *mount = "mount -t overlay none -o lowerdir=low,upperdir=up,workdir=work top";
	if (shell("mkdir low up work top && unshare -Urm %s", mount).status != 0)
		skip_test("no overlay may be mounted here");
	write_text(
		"commands",
		with_perf(format(
			"mv app low; unshare -Urm sh -ec '%s; touch ready; exec sleep 60' "
			">/dev/null 2>&1 & trap \"kill $!\" EXIT; "
			"until test -e ready; do sleep 0.01; done; "
			"in=\"nsenter --preserve-credentials -U -m -w -t $!\"; "
			"try() { rec -B $in top/app; $in fastreport report | grep -c _build; }; "
			"try; $in ln top/app top/link; $in fastreport report | grep -c _build; try",
			mount)));
	ck_assert_str_eq(run_ok("bash", "commands"), "1\n1\n1\n");
}

PLAIN_TEST(a_deleted_program_is_read_from_the_process_that_runs_it)
{
	const char *commands = "./app long & trap \"kill $!\" EXIT; "
			       "until test /proc/$!/exe -ef app; do sleep 0.01; done; " REPLACE "; "
			       "until rec -p $! -- sleep 0.1; fastreport script | grep /app >&2; "
			       "do :; done; fastreport report";
	assert_contains(shell_ok("%s", with_perf(commands)), "first_build");
}

PLAIN_TEST(a_program_in_a_memfd_is_no_generated_code)
{
	compile(.output = "loader",
		.text = "#define _GNU_SOURCE\n#include <sys/mman.h>\n#include <sys/sendfile.h>\n"
			"#include <unistd.h>\n"
			"int main(int count, char **words) { int fd = memfd_create(\"app\", 0);"
			"  sendfile(fd, 0, 0, 1 << 30); return fexecve(fd, words, environ); }");
	shell_ok("%s", with_perf("rec -B ./loader <app; mkdir flat; cp app flat/memfd:app"));
	assert_matches(fastreport_ok("report", "--symfs", "flat"), "memfd:app.*first_build");
}

// What follows needs no perf.
static void record_elsewhere(const char *host, const char *listed_id, uint64_t inode_shift)
{
	struct stat status;
	ck_assert_int_eq(stat("app", &status), 0);
	forget_recording();
	given_string_feature(GIVEN_HOSTNAME, host);
	if (listed_id)
		given_build_id(scratch_path("app"), listed_id);
	given_mmap(.start = 0x400000, .size = 0x80000, .path = scratch_path("app"),
		   .inode = status.st_ino + inode_shift);
	given_sample(.time = 1, .ip = 0x400000 + offset_of_symbol("app", "first_build"));
	write_recording();
}

// The start of the recording has enough of `app`, and only its end has `late`.
TEST(each_linked_file_is_checked_however_late_it_is_sampled)
{
	const char *text = ".globl _start; _start: .fill 64 + SHIFT, 1, 0x90\n"
			   ".type NAME, @function; NAME:\n"
			   ".rept 256; imul $0xffffffff90909090, %rax; .endr; .size NAME, . - NAME";
	const char *flags = "-static -nostdlib -Wl,--build-id -x assembler-with-cpp";
	compile(.text = text, .output = "app", .flags = format("%s -DNAME=ran -DSHIFT=0", flags));
	compile(.text = text, .output = "late",
		.flags = format("%s -DNAME=other -DSHIFT=1", flags));
	uint64_t start = offset_of_symbol("app", "ran");
	struct utsname here;
	uname(&here);
	given_string_feature(GIVEN_HOSTNAME, here.nodename);
	const char *const paths[] = { "app", "late" };
	for (uint64_t i = 0; i < 2; i++) {
		struct stat status;
		ck_assert_int_eq(stat(paths[i], &status), 0);
		given_mmap(.start = (i + 1) << 20, .size = 0x10000, .path = scratch_path(paths[i]),
			   .inode = status.st_ino);
	}
	for (uint64_t i = 0; i < 2100; i++)
		given_sample(.time = 1 + i, .ip = ((1 + i / 2000) << 20) + start + i % 256 * 7);
	write_recording();
	shell_ok(LATER "for f in app late; do mkdir -p cache$PWD/$f/$(readelf -n $f | sed -n "
		       "'s/.*Build ID: //p'); ln $f $(echo cache$PWD/$f/*)/elf; done");
	const char *report = fastreport("report", "--buildid-dir", "cache").out;
	assert_contains(report, "] ran");
	assert_lacks(report, "other");
}

TEST(another_hosts_file_is_named_from_the_same_build_or_the_same_inode)
{
	given_programs();
	record_elsewhere("elsewhere", build_id_of("app"), 1);
	assert_contains(fastreport_ok("report"), "first_build");
	record_elsewhere("elsewhere", NULL, 0);
	assert_contains(fastreport_ok("report"), "first_build");
	record_elsewhere("elsewhere", NULL, 1);
	struct outcome outcome = fastreport("report");
	assert_lacks(outcome.out, "first_build");
	assert_contains(outcome.err, "another host recorded them");
	assert_contains(fastreport_ok("report", "--symfs", "/"), "first_build");
}

// A security update seldom changes how many pages a library's code takes.
TEST(another_hosts_library_is_not_taken_for_this_ones_by_its_size)
{
	const char *line = shell_ok("grep -m1 'r-xp.*/libc[.-]' /proc/self/maps | tr -d '\\n'");
	uint64_t start = g_ascii_strtoull(line, NULL, 16);
	struct utsname here;
	uname(&here);
	given_string_feature(GIVEN_HOSTNAME, "elsewhere");
	given_string_feature(GIVEN_OSRELEASE, here.release);
	given_mmap(.start = start,
		   .size = g_ascii_strtoull(strchr(line, '-') + 1, NULL, 16) - start,
		   .pgoff = g_ascii_strtoull(strchr(line, 'p') + 1, NULL, 16), .inode = 1,
		   .path = strchr(line, '/'));
	given_sample(.time = 1, .ip = start + 0x8000);
	write_recording();
	assert_contains(fastreport("report").err, "another host recorded them");
}

TEST(a_file_for_another_cpu_is_turned_down)
{
	given_programs();
	record_elsewhere("elsewhere", NULL, 0);
	struct utsname here;
	uname(&here);
	given_string_feature(GIVEN_ARCH, strcmp(here.machine, "x86_64") ? "x86_64" : "aarch64");
	write_recording();
	assert_contains(fastreport("report").err, "for another CPU");
}

TEST(a_saved_profile_is_not_annotated_from_a_later_file_without_a_build_id)
{
	given_programs();
	shell_ok("objcopy -R .note.gnu.build-id app && objcopy -R .note.gnu.build-id second");
	record_elsewhere("elsewhere", NULL, 0);
	shell_ok("fastreport merge perf.data -o saved");
	assert_contains(fastreport_ok("annotate", "-i", "saved", "first_build"), "first_build");
	shell_ok("t=$(stat -c %%z app); until cp -p second app; test \"$(stat -c %%z app)\" != "
		 "\"$t\";"
		 "do :; done");
	assert_contains(fastreport("annotate", "-i", "saved", "first_build").err, "not found");
}

TEST(a_flat_folders_file_must_have_code_where_the_mapping_is)
{
	given_programs();
	given_mmap(.start = 0x1000, .size = 0x900000, .pgoff = 0x1000, .path = "/far/app",
		   .inode = 1);
	given_sample(.time = 1, .ip = offset_of_symbol("app", "first_build"));
	write_recording();
	assert_lacks(fastreport_ok("report", "--symfs", "."), "first_build");
	assert_contains(shell_ok("install -D app far/app && fastreport report --symfs ."),
			"first_build");
}

TEST(a_build_id_is_longer_than_perf_records_it)
{
	const char *id = "00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff";
	compile(.text = PROGRAM, .output = "app",
		.flags = format("-O2 -g -DNAME=first_build -Wl,--build-id=0x%s", id));
	given_mmap(.start = 0x10000, .size = 0x2000, .path = scratch_path("app"),
		   .build_id = format("%.40s", id));
	given_sample(.time = 1, .ip = 0x10000 + offset_of_symbol("app", "first_build"));
	write_recording();
	shell_ok("d=debug/.build-id/00; mkdir -p $d; objcopy --only-keep-debug app $d/%s.debug && "
		 "strip app",
		 id + 2);
	assert_contains(fastreport_ok("report", "--debug-dir", "debug"), "first_build");
	shell_ok("mv app debug/.build-id/00/%s", id + 2);
	assert_contains(fastreport_ok("report", "--debug-dir", "debug"), "first_build");
}

TEST(anonymous_memory_is_named_from_its_map_after_perf_inject_has_renamed_it)
{
	write_text("tmp/perf-100.map", "1000 10 generated\n");
	given_mmap(.start = 0x1000, .size = 0x1000, .path = "/tmp/perf-100.map");
	given_sample(.time = 1, .ip = 0x1008);
	write_recording();
	assert_contains(fastreport_ok("report", "--symfs", "."), "generated");
}

TEST(a_kernel_module_whose_address_was_hidden_gets_no_samples)
{
	given_mmap(.kernel = true, .path = "[kernel.kallsyms]_text");
	given_mmap(.kernel = true, .size = UINT64_MAX, .path = "/lib/modules/0/idle.ko");
	given_sample(.time = 1, .kernel = true, .ip = 0xffffffff81000100);
	write_recording();
	assert_matches(fastreport_ok("report", "-s", "dso"), "100.00%.*\\[kernel.kallsyms\\]");
}

TEST(a_binary_that_many_recordings_have_is_one_module)
{
	given_programs();
	struct symbolizer *symbolizer = new_symbolizer();
	struct stat status;
	ck_assert_int_eq(stat("app", &status), 0);
	const struct site *sites[2];
	for (int i = 0; i < 2; i++) {
		struct file_evidence evidence = { .inode = status.st_ino,
						  .mapped_by_ns = INT64_MAX - i };
		sites[i] = symcache_site(symbolizer->cache,
					 new_module(.path = "app", .evidence = evidence), 1, false);
	}
	ck_assert_ptr_eq(sites[0], sites[1]);
}

// A plain name points into the file that it was read from.
TEST(copies_of_one_build_are_read_once)
{
	given_programs();
	shell_ok("objcopy --redefine-sym first_build=first_BUILD first renamed");
	struct symbolizer *symbolizer = new_symbolizer(.lines = true, .demangling = DEMANGLE_NONE);
	uint64_t offset = offset_of_symbol("app", "first_build");
	const char *const paths[] = { "app", "first", "renamed" }, *names[3];
	for (int i = 0; i < 3; i++) {
		const struct module *module = module_of_file(scratch_path(paths[i]));
		const struct site *site = symcache_site(symbolizer->cache, module, offset, false);
		const struct source_frame *frame = symcache_names(symbolizer->cache, site)->frames;
		ck_assert_uint_eq(frame->line, 2);
		names[i] = frame->name;
	}
	ck_assert_ptr_eq(names[0], names[1]);
	ck_assert_str_eq(names[2], "first_BUILD");
}

TEST(a_binary_that_is_replaced_in_mid_run_keeps_its_lines)
{
	given_programs();
	const struct module *module = module_of_file(scratch_path("app"));
	uint64_t offset = offset_of_symbol("app", "first_build");
	struct symbolizer *symbolizer = new_symbolizer(.lines = true);
	ck_assert_int_eq(symcache_module_file(symbolizer->cache, module).state, FILE_USED);
	shell_ok(REPLACE);
	assert_matches(names_at(symbolizer, module, offset), "^first_build \\S+:2$");
	ck_assert_str_eq(warnings_of(symbolizer), "");
}

TEST(a_binary_that_cannot_be_opened_is_not_called_missing)
{
	shell_ok("ln -s app app");
	struct symbolizer *symbolizer = new_symbolizer();
	ck_assert_str_eq(names_at(symbolizer, new_module(.path = "app"), 1), "?");
	assert_matches(warnings_of(symbolizer), "\\A.*cannot be read: app \\(Too many levels.*\\z");
}

TEST(a_mistyped_cache_folder_gets_a_warning)
{
	assert_contains(warnings_of(new_symbolizer(.buildid_dir = "cahce")),
			"build-id cache cahce: No such file");
	ck_assert_str_eq(warnings_of(new_symbolizer(.buildid_dir = "/dev/null")), "");
}
