// The browser on a recording that is still coming, and `top`, in a real terminal.
#include "support/feed.h"
#include "support/tmux.h"
#include "support/toy.h"

#define SELECTED "\033\\[7m"

static void send_first_samples(void)
{
	feed_open();
	given_toy_thread(DEFAULT_PID, "app");
	given_toy_thread(101, "worker");
	given_toy_file("app", "main", "serve", "parse", "render", "work");
	given_toy_file("libz.so", "inflate", "copy");
	given_toy_samples(.count = 5, .stack = "work;inflate", .tid = 101);
	given_toy_samples(.count = 3, .stack = "main;serve;parse;copy");
	given_toy_samples(.count = 2, .stack = "main;serve;render;copy");
	feed_send();
}

TEST(a_pipe_is_shown_while_it_is_written_and_the_user_keeps_their_place)
{
	send_first_samples();
	start_in_terminal("cat feed | fastreport --no-children -s dso,symbol");
	wait_for("\\[reading, [^]]+\\] cpu-clock: 10 samples");
	// Into the DSO, open the first row and its second branch, and stop within that.
	send_keys("d", "Enter", "Down", "Down", "Down", "Enter", "Down");
	wait_for("\\+ 30.00% parse\n +- 20.00% render\n +serve\n +main\n");

	given_toy_samples(.count = 20, .stack = "work;inflate", .tid = 101);
	given_toy_samples(.count = 10, .stack = "main;serve;render;copy");
	given_toy_samples(.count = 50, .stack = "main");
	feed_send();
	// A screen reaches the terminal in pieces.
	wait_for("90 samples > DSO libz.so");
	wait_for("\\+ .*inflate\n- .*copy\n");
	assert_lacks(wait_for("- 13.33% render\n +serve\n +main\n +\\+ +3.33% parse\n"),
		     "[.] main");
	wait_for_screen("-pe", SELECTED " +serve");

	feed_close();
	wait_for("^ cpu-clock: 90 samples > DSO libz.so");
	send_keys("q");
	finish_in_terminal(0);
}

TEST(ctrl_c_in_the_browser_ends_the_input_and_then_quits)
{
	send_first_samples();
	start_in_terminal("trap : INT; env --default-signal cat feed | "
			  "env --default-signal fastreport");
	wait_for("\\[reading");
	send_keys("C-c");
	wait_for("^ cpu-clock: 10 samples");
	send_keys("C-c");
	finish_in_terminal(0);
}

TEST(quitting_does_not_wait_for_the_input)
{
	send_first_samples();
	start_in_terminal("fastreport -i - < feed");
	wait_for("\\[reading");
	send_keys("q");
	finish_in_terminal(0);
}

TEST(top_can_annotate_pause_save_and_reset)
{
	send_first_samples();
	given_fake_perf(PERF_OF_THE_FEED);
	start_in_terminal("fastreport top -d 0.1 --window 0");
	wait_for("\\[last \\d+ s\\] cpu-clock: 10 samples");
	send_keys("/", "i", "n", "f", "Enter", "a");
	wait_for(" 5 samples of cpu-clock");
	given_toy_samples(.count = 2, .stack = "work;inflate", .tid = 101);
	feed_send();
	wait_for(" 7 samples of cpu-clock");

	send_keys("Left", "Left", "f");
	wait_for("\\[paused\\] cpu-clock: 12 samples  ");
	given_toy_samples(.count = 8, .stack = "main;serve");
	feed_send();
	send_keys("S");
	wait_for("Saved as top-[\\d-]+\\.pb\\.gz");
	assert_same_text(shell_ok("fastreport export --format folded -i top-*; stat -c %%a top-*"),
			 "app;main;serve;parse;copy 3\napp;main;serve;render;copy 2\n"
			 "worker;work;inflate 7\n600\n");
	send_keys("f");
	wait_for("\\[last \\d+ s\\] cpu-clock: 20 samples");

	send_keys("z");
	wait_for("No samples yet");
	given_toy_samples(.count = 1, .stack = "main");
	feed_send();
	wait_for("cpu-clock: 1 sample ");
	send_keys("C-c");
	finish_in_terminal(0);
	assert_fake_perf_ends();
}

PLAIN_TEST(top_shows_the_inlined_frames_of_a_program_that_perf_watches)
{
	perf_record(require_tool("perf"), "trial.data", "true");
	compile(.text = "#include <unistd.h>\n"
			"static volatile int sum;\n"
			"static inline void step(void) { for (int i = 0; i < 99999; i++) sum++; }\n"
			"__attribute__((noinline)) void burn(void) { step(); }\n"
			"int main(void) { alarm(60); write(1, \"noise\", 5); for (;;) burn(); }\n");
	start_in_terminal("fastreport top -d 0.2 -F 99 ./program");
	wait_for("\\[\\.\\] burn");
	send_keys("E");
	wait_for("step \\(inlined\\)\n +burn\n +main\n");
	send_keys("q");
	assert_lacks(finish_in_terminal(0), "noise");
}
