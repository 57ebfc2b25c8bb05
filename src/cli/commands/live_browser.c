#include "cli/commands/live_browser.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/run/input_end.h"
#include "cli/commands/browse.h"
#include "cli/options/listing_options.h"
#include "cli/process/fatal.h"
#include "cli/process/output_file.h"
#include "load/views/window.h"
#include "tui/feed.h"
#include "tui/terminal.h"

struct live_browser {
	struct follower follower;
	struct feed feed;
	const struct invocation *call;
	const struct report_request *request;

	// The main thread's.
	pthread_t thread;
	bool is_running;

	// Whoever takes `news` out owns it. It publishes `whole`, for a last one without a profile.
	struct interim *_Atomic news;
	const struct profile *whole;
	atomic_bool wants_reset, has_closed, must_close;

	// The browser's thread's, until it has been joined.
	struct run *run;
	struct interim *shown;
	bool *is_parent;
	struct error *err;
};

static const struct profile *shown_profile(const struct live_browser *live)
{
	return live->shown->profile ?: live->whole;
}

// For g_free(); may be NULL.
static char *describe_state(const struct live_browser *live)
{
	const struct interim *shown = live->shown;
	if (live->feed.reset) {
		g_autofree char *losses =
			g_strdup_printf(", %" PRIu64 " lost", shown->profile->lost_samples);
		return g_strdup_printf("%slast %.0f s%s", shown->is_last ? "ended, " : "",
				       shown->seconds, shown->profile->lost_samples ? losses : "");
	}
	if (shown->is_last)
		return NULL;
	if (shown->total)
		return g_strdup_printf("reading, %.0f%%", percent_of(shown->done, shown->total));
	g_autofree char *size = g_format_size(shown->done);
	return g_strdup_printf("reading, %s", size);
}

static void show_state(const struct live_browser *live, struct browser *browser)
{
	g_autofree char *state = describe_state(live);
	browser_set_status(browser, state);
}

static void refresh(struct feed *feed, struct browser *browser)
{
	struct live_browser *live = CONTAINER_OF(feed, struct live_browser, feed);
	struct interim *news = atomic_exchange(&live->news, NULL);
	if (!news)
		return;
	SCOPED(interim_destroy) struct interim *old G_GNUC_UNUSED = live->shown;
	g_autofree bool *old_parents G_GNUC_UNUSED = live->is_parent;
	live->shown = news;
	struct report report = { .profile = shown_profile(live) };
	live->is_parent = report_fit(live->request, &report);
	browser_show(browser, &(struct browser_update){ report.profile, live->is_parent,
							(const char *const *)news->warnings,
							news->is_last });
	show_state(live, browser);
}

static bool has_failed(struct feed *feed)
{
	return CONTAINER_OF(feed, struct live_browser, feed)->must_close;
}

// The terminal would have interrupted our whole job, and perf needs that to empty its buffers.
static bool end_input(struct feed *feed)
{
	bool is_top = feed->reset; // It has no result to wait for.
	if (is_top || !input_end_is_possible())
		return false;
	struct sigaction handler;
	sigaction(SIGINT, &(struct sigaction){ .sa_handler = SIG_IGN }, &handler);
	kill(0, SIGINT);
	sigaction(SIGINT, &handler, NULL);
	input_end_request();
	return true;
}

static void reset(struct feed *feed)
{
	CONTAINER_OF(feed, struct live_browser, feed)->wants_reset = true;
}

// For g_free().
static char *unused_file_name(void)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *stem = g_date_time_format(now, "top-%Y%m%d-%H%M%S");
	char *name = g_strconcat(stem, ".pb.gz", NULL);
	for (unsigned number = 2; g_file_test(name, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
	     number++) {
		g_free(name);
		name = g_strdup_printf("%s-%u.pb.gz", stem, number);
	}
	return name;
}

static char *save(struct feed *feed)
{
	const struct live_browser *live = CONTAINER_OF(feed, struct live_browser, feed);
	g_autofree char *name = unused_file_name();
	struct buffer bytes = { 0 };
	SCOPED(output_file_destroy) struct output_file *file = NULL;
	SCOPED(error_destroy)
	struct error *err = window_save(shown_profile(live), live->run->pool, &bytes);
	err = err ?: output_file_open(name, &file);
	if (!err) {
		file->mode &= S_IRWXU; // As private as a recording.
		err = output_file_commit(file, (struct bytes){ bytes.data, bytes.size });
	}
	buffer_deinit(&bytes);
	return err ? g_strconcat("Not saved: ", err->message, NULL)
		   : g_strconcat("Saved as ", name, NULL);
}

static struct error *browse(struct live_browser *live)
{
	SCOPED(loader_destroy)
	struct loader *annotating = loader_create(live->run, live->call->request, NULL);
	struct report report = { .profile = shown_profile(live) };
	live->is_parent = report_fit(live->request, &report);
	struct browser_input input = { report.profile, live->run->pool,
				       .warnings = (const char *const *)live->shown->warnings,
				       .feed = &live->feed, .modules = live->run->modules };
	struct error *err =
		listing_options_resolve(annotating, &input.annotator, &input.listing_style);
	if (err)
		return err;
	const struct browser_options options = browser_options_of(&report.options);
	SCOPED(browser_destroy) struct browser *browser = browser_create(&input, &options);
	show_state(live, browser);
	return browse_on_terminal(browser);
}

static void *run_browser(void *context)
{
	struct live_browser *live = context;
	live->err = run_create(pool_size(live->call->run->pool), &live->run) ?: browse(live);
	live->has_closed = true;
	g_clear_pointer(&live->run, run_destroy);
	return NULL;
}

static enum follower_state state(struct follower *follower)
{
	struct live_browser *live = CONTAINER_OF(follower, struct live_browser, follower);
	if (live->has_closed)
		return FOLLOWER_GONE;
	if (atomic_exchange(&live->wants_reset, false))
		return FOLLOWER_WANTS_RESET;
	return live->news ? FOLLOWER_BUSY : FOLLOWER_READY;
}

static struct error *show(struct follower *follower, struct interim *interim)
{
	struct live_browser *live = CONTAINER_OF(follower, struct live_browser, follower);
	if (live->is_running) {
		SCOPED(interim_destroy)
		struct interim *unseen G_GNUC_UNUSED = atomic_exchange(&live->news, interim);
		return NULL;
	}
	live->shown = interim;
	int failure = pthread_create(&live->thread, NULL, run_browser, live);
	live->is_running = !failure;
	return failure ? error_wrap(error_from_errno(failure), "cannot start the browser") : NULL;
}

struct error *live_browser_create(const struct invocation *call,
				  const struct report_request *request, bool is_top,
				  struct live_browser **ret)
{
	// Only to refuse bad options before anything is read.
	struct browser_input unused;
	struct error *err =
		listing_options_resolve(call->loader, &unused.annotator, &unused.listing_style);
	if (err)
		return err;
	*ret = g_new(struct live_browser, 1);
	**ret = (struct live_browser){
		.follower = { state, show },
		.feed = { refresh, has_failed, end_input, is_top ? reset : NULL,
			  is_top ? save : NULL },
		.call = call,
		.request = request,
	};
	return NULL;
}

void live_browser_destroy(struct live_browser *live)
{
	struct interim *interims[] = { live->shown, live->news };
	for (size_t i = 0; i < G_N_ELEMENTS(interims); i++)
		g_clear_pointer(&interims[i], interim_destroy);
	g_free(live->is_parent);
	g_free(live);
}

struct follower *live_browser_follower(struct live_browser *live)
{
	return &live->follower;
}

bool live_browser_has_started(const struct live_browser *live)
{
	return live->is_running;
}

void live_browser_conclude(struct live_browser *live, const struct profile *profile)
{
	struct interim *last = g_new0(struct interim, 1);
	last->is_last = true;
	last->warnings = warnings_lines(live->call->run->warnings);
	live->whole = profile;
	error_destroy(show(&live->follower, last));
}

struct error *live_browser_wait(struct live_browser *live, struct error *err)
{
	if (!live->is_running)
		return err;
	live->must_close = err != NULL;
	pthread_join(live->thread, NULL);
	if (err && err->kind == ERROR_OUTPUT_CLOSED) // The user has quit.
		g_clear_pointer(&err, error_destroy);
	if (!err)
		return TAKE(live->err);
	error_destroy(live->err);
	return err;
}
