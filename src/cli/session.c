#include "cli/session.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/process/pager.h"
#include "cli/process/piped_input.h"
#include "ingest/open_recording.h"

// Present only when a sanitizer that looks for leaks is linked in.
extern void leak_check(void) __asm__("__lsan_do_leak_check") __attribute__((weak));

struct possession {
	void *object;
	GDestroyNotify destroy;
};

void session_own(struct session *session, void *object, GDestroyNotify destroy)
{
	struct possession possession = { object, destroy };
	g_array_append_val(session->possessions, possession);
}

struct symcache *session_symcache(struct session *session, unsigned detail)
{
	if (filter_reads_frames(session->filters.filter))
		detail |= DETAIL_INLINES;
	if (!session->symcaches[detail]) {
		struct symcache_options options = session->options->symbols;
		options.inlines &= (detail & DETAIL_INLINES) != 0;
		options.lines = detail & DETAIL_LINES;
		options.report_download = session->is_quiet ? NULL : progress_bar_show_download;
		session->symcaches[detail] = symcache_create(session->run, &options);
		session_own(session, session->symcaches[detail], (GDestroyNotify)symcache_destroy);
	}
	return session->symcaches[detail];
}

struct progress *session_progress(struct session *session)
{
	return session->is_quiet ? NULL : progress_bar_start(&session->progress_bar);
}

struct error *session_open_output(struct session *session, const char *path)
{
	return output_file_open(path, &session->output_file);
}

void session_note_input(struct session *session, const char *path)
{
	if (session->output_file)
		output_file_restrict(session->output_file, path);
}

static void note_recording(struct session *session, const char *path,
			   const struct recording *recording)
{
	session_note_input(session, path);
	if (session->output_file && recording->folder &&
	    (recording->features[FEATURE_DIR_FORMAT].data || g_file_test(path, G_FILE_TEST_IS_DIR)))
		output_file_restrict_to_folder(session->output_file, recording->folder);
}

static void flush_warnings(const struct session *session)
{
	for (size_t i = 0; i < G_N_ELEMENTS(session->symcaches); i++)
		if (session->symcaches[i])
			symcache_flush_warnings(session->symcaches[i]);
}

// Fails if the run must, although its subcommand met no error.
static struct error *check_run(const struct session *session)
{
	flush_warnings(session);
	if (session->options->strict && warnings_tell_of_damage(session->run->warnings))
		return error_format("an input is damaged, and --strict was given");
	if (session->input_is_in_doubt && piped_input_has_arrived())
		return error_format("a recording came on standard input only after %s was taken; "
				    "use -i - to wait for it",
				    DEFAULT_INPUT);
	return NULL;
}

struct error *session_commit_output(struct session *session, struct bytes rest)
{
	return check_run(session) ?: output_file_commit(session->output_file, rest);
}

struct error *session_open_recording(struct session *session, const char *path,
				     struct recording **ret)
{
	const struct shared_options *options = session->options;
	if (path == options->input && options->inputs[1])
		return error_usage(
			"this subcommand reads one recording, but -i was given more than once");
	if (!options->input_was_given && strcmp(path, DEFAULT_INPUT) == 0 &&
	    access(path, F_OK) != 0 && errno == ENOENT)
		return error_format("there is no %s here; make one with 'perf record --call-graph "
				    "dwarf PROGRAM', or name another with -i FILE",
				    path);
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err = recording_open(session->run, path, &recording);
	if (err && input_is_surely_saved(path)) {
		error_destroy(err);
		return error_format("%s is a saved profile, which has no records or header; this "
				    "needs the recording",
				    path);
	}
	if (!err)
		err = recording_use_files(recording, options->symbols.symfs,
					  options->guest_modules);
	if (!err)
		note_recording(session, path, recording);
	if (!err && session->on_open)
		session->on_open(session->on_open_context, recording);
	timings_end_pass(session->run->timings, "open");
	if (!err)
		*ret = TAKE(recording);
	return err;
}

struct selection_options session_selection(const struct session *session)
{
	return (struct selection_options){
		.filter = session->filters.filter,
		.unwind = { .max_stack = session->options->max_stack },
		.stitches = session->options->stitches,
	};
}

static void print_warnings(const struct session *session)
{
	flush_warnings(session);
	if (session->is_quiet && !warnings_tell_of_damage(session->run->warnings))
		return;
	g_auto(GStrv) lines = warnings_lines(session->run->warnings);
	for (char **line = lines; *line; line++)
		message_print("warning: %s", *line);
}

static void print_pass(const struct pass_timing *pass)
{
	fprintf(stderr, "%-24s %10.1f %10.1f %10.1f\n", pass->name, pass->wall_seconds * 1e3,
		pass->cpu_seconds * 1e3, pass->serial_seconds * 1e3);
}

static void print_timings(const struct run *run)
{
	const struct timings *timings = run->timings;
	struct pass_timing total = { .name = "total" };
	fprintf(stderr, "%-24s %10s %10s %10s\n", "pass", "wall ms", "CPU ms", "serial ms");
	for (unsigned i = 0; i < timings->passes->len; i++) {
		const struct pass_timing *pass =
			&g_array_index(timings->passes, struct pass_timing, i);
		print_pass(pass);
		total.wall_seconds += pass->wall_seconds;
		total.cpu_seconds += pass->cpu_seconds;
		total.serial_seconds += pass->serial_seconds;
	}
	print_pass(&total);
	fprintf(stderr, "serial share: %.1f%% of the wall time with --jobs %u\n",
		100 * total.serial_seconds / total.wall_seconds, pool_size(run->pool));
	for (unsigned i = 0; i < timings->caches->len; i++) {
		const struct cache_timing *cache =
			&g_array_index(timings->caches, struct cache_timing, i);
		if (cache->lookups)
			fprintf(stderr, "%s cache: %.2f%% hits in %" PRIu64 " lookups\n",
				cache->name,
				100 - 100 * (double)cache->misses / (double)cache->lookups,
				cache->lookups);
	}
}

static enum exit_status conclude(struct session *session, struct error *err)
{
	progress_bar_erase(&session->progress_bar);
	timings_end_pass(session->run->timings, "output");
	pager_finish();
	if (err && err->kind == ERROR_OUTPUT_CLOSED)
		return message_conclude(err);
	print_warnings(session);
	if (!err && session->options->timings)
		print_timings(session->run);
	if (!err && !session->output_file) // Committing has checked it.
		err = check_run(session);
	enum exit_status status = message_conclude(err);
	return status == EXIT_STATUS_DONE && session->crossed_threshold ? EXIT_STATUS_THRESHOLD
									: status;
}

static void tear_down(struct session *session)
{
	for (unsigned i = session->possessions->len; i-- > 0;) {
		struct possession *owned =
			&g_array_index(session->possessions, struct possession, i);
		owned->destroy(owned->object);
	}
	g_array_unref(session->possessions);
	run_destroy(session->run);
}

// Returns true if that is in doubt.
static bool choose_default_input(struct shared_options *options)
{
	static const char *const piped[] = { "-", NULL };
	enum piped_input found = piped_input_await();
	if (found == PIPED_RECORDING) {
		options->inputs = piped;
		options->input = piped[0];
		options->input_is_piped = true;
	}
	if (found == PIPED_IN_DOUBT && access(DEFAULT_INPUT, F_OK) == 0)
		message_print("reading %s, as no recording has come on standard input; -i says "
			      "which to read",
			      DEFAULT_INPUT);
	return found == PIPED_IN_DOUBT;
}

enum exit_status session_main(const struct command *command, const char *const *arguments)
{
	static const char *const no_arguments[] = { NULL };
	struct shared_options options;
	struct session session = { .options = &options, .arguments = arguments ?: no_arguments };
	struct error *err = shared_options_resolve(&options);
	if (!err)
		err = filter_options_resolve(&session.filters);
	SCOPED(filter_destroy) struct filter *filter G_GNUC_UNUSED = session.filters.filter;
	if (!err && !options.input_was_given &&
	    !(command->skips_default_input && command->skips_default_input(session.arguments)))
		session.input_is_in_doubt = choose_default_input(&options);
	if (!err)
		err = run_create(options.jobs, &session.run);
	if (err)
		return message_conclude(err);
	session.possessions = g_array_new(FALSE, FALSE, sizeof(struct possession));

	enum exit_status status = conclude(&session, command->run(&session));
	g_clear_pointer(&session.output_file, output_file_destroy);
	if (leak_check)
		tear_down(&session);
	return status;
}
