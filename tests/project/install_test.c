// What `make install` puts in place works away from the checkout, and `make uninstall` takes it
// away.
#include "support/command.h"
#include "support/sampled.h"

#define PREFIX "staged root/opt/fr"

static void run_make(const char *target)
{
	shell_ok("env -u MAKEFLAGS make -C '%s' %s PREFIX=/opt/fr DESTDIR=\"$PWD/staged root\"",
		 source_path("."), target);
}

PLAIN_TEST(the_installed_program_runs_and_is_uninstalled_whole)
{
	run_make("install");
	record_with_sampler(.argv = STRINGS(compile(.source = "callback.c")));
	assert_contains(run_ok(PREFIX "/bin/fastreport", "--no-children"), "middle (inlined)");
	assert_contains(shell_ok("'%s/lib/fastreport/perf' report --self inline", PREFIX),
			"middle");
	assert_contains(read_file(PREFIX "/share/doc/fastreport/NOTICES.md", NULL), "libiberty");
	assert_contains(read_file(PREFIX "/share/doc/fastreport/CHANGELOG.md", NULL),
			"# Changelog");
	const char *man_page = read_file(PREFIX "/share/man/man1/fastreport.1", NULL);
	assert_contains(man_page, "/opt/fr/share/doc/fastreport");
	assert_contains(man_page, "\\-\\-convert\\-callchain");
	run_make("uninstall");
	ck_assert_str_eq(run_ok("find", "staged root", "!", "-type", "d"), "");
}

static const struct completion {
	const char *words, *offers;
} completions[] = {
	{ "fl", "flamegraph" },
	{ "--show-tot", "--show-total-period" },
	{ "script --show-mm", "--show-mmap-events" },
	{ "script --split ''", "cpu time" },
	{ "--split = t", "time" },
	{ "--jobs ''", "" },
};

PLAIN_TEST_EACH(bash_completes_subcommands_flags_and_values, completions)
{
	const char *offers = shell_ok(
		". '%s'; COMP_WORDS=(fastreport %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
		"_fastreport fastreport \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\";"
		"printf '%%s\\n' \"${COMPREPLY[@]}\" | LC_ALL=C sort | xargs echo -n",
		build_path("manual/fastreport.bash"), completions[_i].words);
	ck_assert_str_eq(offers, completions[_i].offers);
}

PLAIN_TEST(zsh_completes_a_flag)
{
	require_tool("zsh");
	write_text(".zshrc", format("fpath=('%s' $fpath); autoload -U compinit; compinit -u\n"
				    "fastreport() { print -r \"ran with $*\" }\n",
				    build_path("manual")));
	write_text(
		"type.zsh",
		"zmodload zsh/zpty; zpty shell zsh -i\n"
		"zpty -w shell $'fastreport scr\\t--show-mm\\t--split c\\t'; zpty -w shell exit\n"
		"zpty -r shell\n");
	assert_contains(run_ok("zsh", "-f", "type.zsh"),
			"ran with script --show-mmap-events --split cpu");
}

PLAIN_TEST(the_package_depends_on_all_that_the_build_needs)
{
	const char *control = read_file(source_path("debian/control"), NULL);
	const char *packages =
		shell_ok("grep -vE '^(#|gcc$|libc6-dev$)' '%s'", source_path("packages/build.txt"));
	for (const char *const *package = split_lines(packages); *package; package++)
		assert_contains(control, format(" %s,\n", *package));
}

PLAIN_TEST(making_the_package_first_installs_its_tools)
{
	assert_matches(shell_ok("env -u MAKEFLAGS make -C '%s' --dry-run deb", source_path(".")),
		       "(?s)install-packages [^\n]*packages/deb.txt.*dpkg-buildpackage");
}
