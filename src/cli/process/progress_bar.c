#include "cli/process/progress_bar.h"

#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "cli/process/fatal.h"
#include "cli/process/message.h"

#define SECONDS_BEFORE_FIRST_DRAW 0.5
#define SECONDS_BETWEEN_DRAWS 0.1

// The main thread uses these between runs of the pipeline, and one worker at a time during them.
static double next_draw; // On the wall_seconds() clock.
static bool is_drawn;

static void draw(struct progress *progress G_GNUC_UNUSED, uint64_t done, uint64_t total)
{
	double now = wall_seconds();
	if (now < next_draw)
		return;
	next_draw = now + SECONDS_BETWEEN_DRAWS;
	is_drawn = true;
	fatal_set_line_in_use(true);

	g_autofree char *size = g_format_size(total ?: done);
	if (!total) {
		fprintf(stderr, "\rRead %s\033[K", size);
		return;
	}
	static const char full[] = "==============================";
	const int width = sizeof(full) - 1;
	double share = MIN((double)done / (double)total, 1);
	fprintf(stderr, "\r[%-*.*s] %3.0f%% of %s\033[K", width, (int)(share * width), full,
		share * 100, size);
}

static bool can_draw(void)
{
	return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
	       tcgetpgrp(STDERR_FILENO) == getpgrp();
}

struct progress *progress_bar_start(void)
{
	static struct progress bar = { draw };
	progress_bar_erase();
	next_draw = wall_seconds() + SECONDS_BEFORE_FIRST_DRAW;
	return !message_is_quiet() && can_draw() ? &bar : NULL;
}

void progress_bar_erase(void)
{
	if (is_drawn)
		fputs("\r\033[K", stderr);
	is_drawn = false;
	fatal_set_line_in_use(false);
}

// As by the browser or a pager, which read single keys.
static bool screen_is_taken(void)
{
	struct termios modes;
	return tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_lflag & ICANON);
}

void progress_bar_show_download(const struct download *download)
{
	if (message_is_quiet() || screen_is_taken())
		return;
	char id[BUILD_ID_TEXT_SIZE];
	build_id_format(&download->id, id);
	if (!can_draw()) {
		if (download->is_first_report)
			message_print("downloading %s from debuginfod", id);
		return;
	}
	g_autofree char *done = g_format_size(download->done);
	g_autofree char *total = g_format_size(download->total);
	fatal_set_line_in_use(!download->has_ended);
	if (download->has_ended)
		fputs("\r\033[K", stderr);
	else
		fprintf(stderr, "\rDownloading %.12s from debuginfod: %s%s%s\033[K", id, done,
			download->total ? " of " : "", download->total ? total : "");
}
