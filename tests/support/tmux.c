#include "support/tmux.h"

#define PATIENCE_SECONDS 30
// The server ends with its shell, so this also bounds what a failed test leaves running.
#define SHELL_SECONDS "60"

void start_in_terminal(const char *command)
{
	require_tool("tmux");
	g_setenv("LC_ALL", "C.UTF-8", TRUE);
	g_setenv("PERF_PAGER", "cat", TRUE);
	g_unsetenv("NO_COLOR");
	write_text("session.sh",
		   format("ulimit -c 0; modes=$(stty -g); echo before\n%s\nstatus=$?\n"
			  "[ $(stty -g) = $modes ] && echo \"ended $status, restored\"\n"
			  "exec sleep " SHELL_SECONDS "\n",
			  command));
	tmux("new-session", "-d", "-x", "100", "-y", "50", "bash", "session.sh");
}

const char *wait_for_screen(const char *capture_flags, const char *pattern)
{
	gint64 deadline = g_get_monotonic_time() + PATIENCE_SECONDS * G_USEC_PER_SEC;
	for (;;) {
		const char *screen = tmux("capture-pane", capture_flags);
		if (g_regex_match_simple(pattern, screen, G_REGEX_MULTILINE, 0))
			return screen;
		if (g_get_monotonic_time() > deadline) {
			tmux("kill-server");
			assert_matches(screen, pattern);
		}
		g_usleep(20000);
	}
}

const char *wait_for(const char *pattern)
{
	return wait_for_screen("-p", pattern);
}

const char *finish_in_terminal(int status)
{
	const char *screen = wait_for("^ended \\d+, restored");
	const char *modes =
		tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}");
	tmux("kill-server");
	assert_contains(screen, format("ended %d,", status));
	assert_contains(screen, "before\n");
	assert_same_text(modes, "010\n");
	return screen;
}
