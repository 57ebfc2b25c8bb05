#include "cli/invocation/pager.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/options/config.h"
#include "cli/process/message.h"

static bool is_disabled;
static FILE *pager;
static int terminal; // The real standard output, while there is a pager.

static bool is_installed(const char *program)
{
	g_autofree char *path = g_find_program_in_path(program);
	return path != NULL;
}

// NULL for none.
static const char *choose_pager(void)
{
	const char *choice = g_getenv("PERF_PAGER") ?: config_value("core.pager") ?: g_getenv("PAGER");
	if (!choice)
		return is_installed("pager") ? "pager" : is_installed("less") ? "less" : NULL;
	g_auto(GStrv) words = NULL;
	if (!g_shell_parse_argv(choice, NULL, &words, NULL) || strcmp(choice, "cat") == 0)
		return NULL;
	// With a pager that cannot start, the output would vanish.
	if (strpbrk(words[0], "=$~") || is_installed(words[0]))
		return choice;
	message_print("warning: the pager '%s' was not found", words[0]);
	return NULL;
}

void pager_start(const char *command)
{
	if (is_disabled || !isatty(STDOUT_FILENO))
		return;
	g_autofree char *setting = g_strconcat("pager.", command, NULL);
	bool is_wanted = true;
	SCOPED(error_destroy) struct error *err = config_boolean(setting, &is_wanted);
	if (err)
		message_print("warning: %s", err->message);
	const char *choice = is_wanted ? choose_pager() : NULL;
	if (!choice)
		return;
	// Quit if one screen is enough, show colours, do not wrap, and leave the text on the
	// screen.
	g_autofree char *line = g_strconcat("export LESS=\"${LESS-FRSX}\"; ", choice, NULL);
	fflush(stdout);
	pager = popen(line, "we");
	if (!pager)
		return;
	terminal = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	dup2(fileno(pager), STDOUT_FILENO);
	signal(SIGINT, SIG_IGN); // Ctrl-C is now the pager's. If it quits, the next write ends us.
}

void pager_finish(void)
{
	if (!pager)
		return;
	fflush(stdout);
	clearerr(stdout);
	dup2(terminal, STDOUT_FILENO);
	close(terminal);
	pclose(TAKE(pager));
}

void pager_disable(void)
{
	is_disabled = true;
}
