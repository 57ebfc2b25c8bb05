// The project's own scripts.
#include <sys/stat.h>

#include "support/command.h"

static const struct {
	const char *file, *line, *complaint;
} includes[] = {
	{ "src/unwind/a.c", "#include \"symcache/symcache.h\"", NULL },
	{ "src/symcache/a.c", "#include <elfutils/libdw.h>", NULL },
	{ "src/ingest/a.h", "#include \"symcache/symcache.h\"", "ingest may not use symcache" },
	{ "src/base/a.c", "#include \"../cli/cli.h\"", "name a header by its path" },
	{ "src/unwind/a.c", "#include <gelf.h>", "only symcache may use" },
	{ "src/load/a.c", "#include <popt.h>", "only cli may use popt" },
	{ "src/misc/a.c", "", "misc is not a known layer" },
};

TEST_EACH(includes_may_point_only_one_way, includes)
{
	require_tool("python3");
	write_text(includes[_i].file, includes[_i].line);
	struct outcome check = run(source_path("scripts/check-includes"), "src");
	ck_assert_int_eq(check.status, includes[_i].complaint != NULL);
	assert_contains(check.err, includes[_i].complaint ?: "");
}

TEST(folders_may_neither_form_a_circle_nor_be_crowded)
{
	require_tool("python3");
	const char *script = source_path("scripts/check-includes");
	write_text("src/ingest/a.c", "#include \"ingest/scan/b.h\"");
	write_text("src/ingest/scan/b.h", "#include \"ingest/format/c.h\"");
	ck_assert_int_eq(run(script, "src").status, 0);

	write_text("src/ingest/format/c.h", "#include \"ingest/a.h\"");
	assert_contains(run(script, "src").err, "c.h:1: ingest/format uses ingest, in a circle");

	for (int i = 0; i < 33; i++)
		write_text(format("src/base/%d.c", i), "");
	assert_contains(run(script, "src").err, "src/base: has 33 files");
}

static void given_command(const char *name, const char *body)
{
	const char *path = write_text(format("bin/%s", name), format("#!/bin/sh\n%s\n", body));
	ck_assert_int_eq(chmod(path, 0755), 0);
}

// Runs the installer against stand-ins, and returns the commands that it gave them.
static const char *install(const char *flag, const char *list, int user_id)
{
	given_command("dpkg-query", "echo 'installed gcc '; echo 'config-files check '\n"
				    "echo 'installed pkgconf pkg-config (= 1.8), other'");
	given_command("apt-get", "echo apt-get \"$@\"  >>log");
	given_command("apt-cache", "[ $2 = absent ] || echo '  Candidate: 1.0'");
	given_command("sudo", "echo sudo >>log; exec \"$@\"");
	given_command("id", format("echo %d", user_id));
	write_text("log", "");
	write_text("list.txt", list);
	shell_ok("PATH=$PWD/bin:$PATH '%s' %s list.txt", source_path("scripts/install-packages"),
		 flag);
	return read_file("log", NULL);
}

TEST(only_missing_packages_are_installed)
{
	const char *log =
		install("", "\xef\xbb\xbfgcc\r\n# Tests\r\ncheck # why\r\npkg-config\r\ng++", 0);
	assert_matches(log, "install --no-install-recommends check g\\+\\+$");
	assert_lacks(log, "sudo");
	ck_assert_str_eq(install("", "gcc\npkg-config\n", 0), "");
	assert_matches(install("", "check\n", 1000), "^sudo\napt-get .* install .* check$");
}

TEST(optional_packages_that_the_system_lacks_are_left_out)
{
	assert_matches(install("--optional", "absent\ncheck\n", 0), "recommends check$");
	assert_lacks(install("--optional", "absent\n", 0), "install");
}

static const char *install_toolchains(const char *list)
{
	given_command("micromamba", "echo \"$@\" >>log; mkdir -p \"$5\"");
	write_text("log", "");
	write_text("list.txt", list);
	shell_ok("FASTREPORT_TOOLCHAINS='my tools' PATH=$PWD/bin:$PATH '%s' list.txt",
		 source_path("scripts/install-toolchains"));
	return read_file("log", NULL);
}

TEST(a_toolchain_is_installed_again_only_when_its_line_changes)
{
	assert_matches(
		install_toolchains("\xef\xbb\xbf# Two\r\nold  go=1.*\tgit\r\nnew go=2 # why"),
		"my tools/old .* go=1\\.\\* git\n.*my tools/new .* go=2$");
	const char *log = install_toolchains("old go=1.* git\nnew go=3\n");
	assert_lacks(log, "old");
	assert_contains(log, "go=3");
}
