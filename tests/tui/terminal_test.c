// The whole browser in a real terminal: tmux, on a socket of the test's own.
#include <signal.h>

#include "support/tmux.h"
#include "support/toy.h"

static void record_service(void)
{
	given_event(.name = "cycles");
	given_event(.name = "faults");
	given_toy_thread(DEFAULT_PID, "app");
	given_toy_thread(101, "作業者");
	given_toy_file("app", "main", "parse", "work", "a_long_name_that_a_narrow_screen_cuts_off");
	given_toy_file("libz.so", "inflate");
	given_toy_samples(.count = 6, .stack = "main;parse");
	given_toy_samples(.count = 3, .stack = "work;inflate", .tid = 101);
	given_toy_samples(.count = 1, .stack = "a_long_name_that_a_narrow_screen_cuts_off");
	given_toy_samples(.count = 2, .stack = "main", .event = 1);
	write_recording();
}

// Runs a command line that may use $DATA.
static void start(const char *command)
{
	g_setenv("DATA", format("%s/perf.data", shared_fixture("terminal-service", record_service)),
		 TRUE);
	start_in_terminal(command);
}

TEST(a_tour_of_the_keys)
{
	start("fastreport -i $DATA");
	wait_for("^\\+ +30.00% +30.00%  作業者   libz.so +\\[.\\] inflate$");
	wait_for_screen("-pe", "\033\\[31m *30.00%");
	send_keys("Enter");
	wait_for("^ +- 60.00% main\n +parse$");
	send_keys("C", "s", "Down", "Right");
	wait_for("│ d +Zoom into DSO libz.so");
	send_keys("Down", "Enter", "t");
	wait_for("> DSO libz.so > thread 作業者 \\(101\\)");
	send_keys("a");
	wait_for("^ +100.00 +\\w+  nop$");
	send_keys("Left", "Left", "Left", "/", "p", "a", "x", "BSpace", "Enter");
	wait_for("10 samples > search 'pa'.*\n.*\n.*parse\n\n");
	send_keys("Left", "Tab");
	wait_for("faults: 2 samples");
	send_keys("?");
	wait_for("Expand all rows");
	send_keys("q");
	assert_lacks(finish_in_terminal(0), "Expand");
}

TEST(it_follows_the_size_of_the_terminal)
{
	start("fastreport -i $DATA");
	wait_for("cuts_off$");
	tmux("resize-window", "-x", "70", "-y", "10");
	wait_for("a_long_name\\w+…\n(.*\n)* .*q quit");
	tmux("resize-window", "-x", "3", "-y", "2");
	send_keys("Right", "Left");
	tmux("resize-window", "-x", "100", "-y", "50");
	wait_for("cuts_off$");
	send_keys("C-c");
	finish_in_terminal(0);
}

static const int signals[] = { SIGTERM, SIGINT, SIGQUIT, SIGHUP };

TEST_EACH(a_signal_restores_the_terminal, signals)
{
	start("trap : INT; bash -c 'echo $$ > pid; exec env --default-signal fastreport -i $DATA'");
	wait_for("q quit");
	kill((pid_t)g_ascii_strtoll(read_file("pid", NULL), NULL, 10), signals[_i]);
	finish_in_terminal(128 + signals[_i]);
}

TEST(it_can_be_suspended)
{
	start("set -m; fastreport -i $DATA\n"
	      "[ $(stty -g) = $modes ] && echo suspended; read -r; fg");
	wait_for("q quit");
	send_keys("C-z");
	wait_for("^suspended");
	send_keys("Enter");
	wait_for("q quit");
	send_keys("Enter");
	wait_for("60.00% main");
	send_keys("q");
	finish_in_terminal(0);
}

static const struct {
	const char *command, *screen;
} ways_in[] = {
	{ "fastreport annotate -i $DATA inflate", "inflate in libz.so" },
	{ "fastreport report --tui --no-children -n -s dso -i $DATA", "70.00% +7  app$" },
	{ "fastreport merge $DATA -o saved.pb.gz; fastreport -i saved.pb.gz --symfs .",
	  "30.00%  作業者 +libz.so +\\[.\\] inflate" },
	{ "fastreport -i - < $DATA", "\\[.\\] inflate" },
	{ "LC_ALL=C TERM=vt100 fastreport -i $DATA", "\\?{6}   libz.so(.*\n)+.*> menu" },
};

TEST_EACH(the_browser_starts, ways_in)
{
	start(ways_in[_i].command);
	wait_for(ways_in[_i].screen);
	send_keys("q");
	wait_for("ended 0, restored");
	tmux("kill-server");
}

static const char *const ways_to_text[] = {
	"fastreport --stdio -g none -i $DATA",
	"fastreport -g none -i $DATA | cat",
	"TERM=dumb fastreport -g none -i $DATA",
	"TERM=no-such-terminal fastreport -g none -i $DATA",
	"printf '[tui]\\n\\treport = off\\n' > ~/.perfconfig; fastreport -g none -i $DATA",
	"printf '[tui]\\nannotate=off' > ~/.perfconfig; fastreport annotate -i $DATA inflate",
	"fastreport annotate --stdio -i $DATA inflate",
};

TEST_EACH(text_takes_its_place, ways_to_text)
{
	start(ways_to_text[_i]);
	assert_contains(finish_in_terminal(0), "inflate");
}
