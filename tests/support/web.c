#include "support/web.h"

#include <stdlib.h>

#include "support/command.h"

void require_chromium(void)
{
	if (!g_getenv("CHROMIUM") && !keep(g_find_program_in_path("chromium")))
		require_tool("chromium-headless-shell");
}

void run_web_script(const char *script)
{
	if (strtol(run_ok(require_tool("node"), "--version") + 1, NULL, 10) < 18)
		skip_test("Node.js is older than version 18");
	if (!g_file_test(source_path("tests/web/node_modules/.package-lock.json"),
			 G_FILE_TEST_EXISTS))
		skip_test("npm has not installed the packages of tests/web");
	struct outcome outcome = run("node", source_path(format("tests/web/%s", script)));
	ck_assert_msg(outcome.status == 0, "%s failed:\n%.4000s%.4000s", script, outcome.err,
		      strstr(outcome.out, "not ok") ?: outcome.out);
}
