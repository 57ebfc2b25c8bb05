// The README's commands work as it shows them, and the manual's links lead somewhere.
#include "support/command.h"

// Those that start with `make` are steps of .ci/run.
PLAIN_TEST(the_commands_in_the_readme_work)
{
	compile(.source = "callback.c");
	perf_record(require_tool("perf"), "trial.data", "true");
	unsigned count = 0;
	bool is_code = false;
	for (const char *const *line = split_lines(read_file(source_path("README.md"), NULL));
	     *line; line++) {
		if (g_str_has_prefix(*line, "```"))
			is_code = !is_code;
		else if (is_code && !g_str_has_prefix(*line, "make ") && ++count)
			shell_ok("%s", *line);
	}
	ck_assert_uint_gt(count, 5);
	assert_contains(read_file("stacks.txt", NULL), "compare");
}

PLAIN_TEST(every_link_leads_to_a_file_and_the_readme_to_every_page)
{
	const char *missing =
		shell_ok("cd '%s'; grep -HoP '\\]\\(\\K(?!https?:)[^)#]+' *.md docs/*.md | while "
			 "IFS=: read -r page link;"
			 "do [ -e \"$(dirname \"$page\")/$link\" ] || echo \"$page: $link\"; done;"
			 "for page in docs/*.md; do grep -qF \"($page)\" README.md || echo "
			 "\"README.md lacks $page\"; done",
			 source_path("."));
	ck_assert_str_eq(missing, "");
}

// A heading's anchor is its words in lower case, with hyphens between.
PLAIN_TEST(every_link_to_a_section_finds_its_heading)
{
	const char *missing = shell_ok(
		"cd '%s'; grep -HoP '\\]\\(\\K(?!https?:)[^)#]*#[^)]+' *.md docs/*.md |"
		"while IFS=':#' read -r page file anchor; do"
		"  sed -nE '/^#+ /{ s/^#+ //; s/[^-_ [:alnum:]]//g; y/ /-/; s/.*/\\L&/p }'"
		"    \"$(dirname \"$page\")/${file:-${page##*/}}\" |"
		"  grep -xF -- \"$anchor\" >/dev/null || echo \"$page: $file#$anchor\"; done",
		source_path("."));
	ck_assert_str_eq(missing, "");
}
