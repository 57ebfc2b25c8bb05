// `fastreport record`: a perf.data with whole stacks and no stack copies, from a perf that we
// start.
#include "load/views/record.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files/path_status.h"
#include "cli/invocation/command.h"
#include "cli/process/fatal.h"
#include "cli/process/output_file.h"
#include "cli/process/piped_input.h"
#include "cli/recorder/jit_settings.h"
#include "cli/recorder/perf_words.h"
#include "cli/recorder/recorder.h"
#include "cli/recorder/target_options.h"

#define LEAST_DURATION 0.01
#define MOST_DURATION (366 * 86400)
#define MOST_CUT_PERCENT 5 // With more stacks cut avoidably, doctor is the next step.

static struct {
	char *output, *duration, *call_graph, **perf_args;
	int wants_waits, names_jit_code, skips_cache, is_quiet;
} typed;

// For the signal handler, which is installed only while it has a perf or a command.
static struct recorder recorder;
static bool ignores_interrupts;

static const char *output_path(void)
{
	return typed.output ?: DEFAULT_INPUT;
}

// The terminal has sent its signal to the command too.
static void on_first_signal(int number, bool is_from_terminal)
{
	recorder_stop(&recorder);
	if (!is_from_terminal)
		workload_signal(&recorder.workload,
				number == SIGINT && ignores_interrupts ? SIGTERM : number);
}

// Behind our back, these would be overruled by our own, or take the records elsewhere.
static const struct {
	char letter;
	const char *name;
} own_flags[] = { { 'o', "--output" },
		  { 'o', "--out" },
		  { 'a', "--all-cpus" },
		  { 'p', "--pid" },
		  { 't', "--tid" } };
// With a pipe, perf hangs or fails over these, and may leave stack copies in files of its own.
static const char *const flags_for_files[] = { "--aio", "--overwrite", "--switch-output",
					       "--switch-output-event", "--timestamp-filename" };

static struct error *split_perf_args(char ***ret)
{
	g_autoptr(GStrvBuilder) all = g_strv_builder_new();
	for (char **text = typed.perf_args; text && *text; text++) {
		g_auto(GStrv) words = NULL;
		g_autoptr(GError) failure = NULL;
		if (g_shell_parse_argv(*text, NULL, &words, &failure))
			g_strv_builder_addv(all, (const char **)words);
		else if (failure->code != G_SHELL_ERROR_EMPTY_STRING)
			return error_usage("--perf-args has a quote that does not end: %s", *text);
	}
	*ret = g_strv_builder_end(all);
	if (**ret && ***ret != '-') // perf would run it.
		return error_usage("--perf-args takes options, not '%s'; the command goes after --",
				   **ret);
	for (size_t i = 0; i < G_N_ELEMENTS(own_flags); i++)
		if (perf_words_have((const char *const *)*ret, own_flags[i].letter,
				    own_flags[i].name))
			return error_usage("give -%c to fastreport itself, not in --perf-args",
					   own_flags[i].letter);
	for (size_t i = 0; i < G_N_ELEMENTS(flags_for_files); i++)
		if (perf_words_have((const char *const *)*ret, 0, flags_for_files[i]))
			return error_usage(
				"%s is for a perf that writes its own file; run perf record itself",
				flags_for_files[i]);
	return NULL;
}

static struct error *resolve_target(const struct invocation *call, struct recorder_request *ret)
{
	struct error *err = target_options_resolve(call->arguments, ret);
	err = err
		      ?: option_seconds("--duration", typed.duration, LEAST_DURATION, MOST_DURATION,
					&ret->duration);
	if (err)
		return err;
	if (!recorder_request_has_target(ret))
		return error_usage("name what to record: -- COMMAND, -p PID, or -a for all");
	if (typed.names_jit_code && (!ret->command[0] || ret->pids || ret->tids))
		return error_usage("--jit is for a command that we start; a program that runs "
				   "already must have been started with its settings");
	ret->call_graph = typed.call_graph;
	ret->watches_waits = typed.wants_waits;
	return NULL;
}

static bool is_standard_output(int fd)
{
	struct stat file, standard;
	return fstat(fd, &file) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
	       is_same_file(&file, &standard) && !S_ISCHR(file.st_mode);
}

static struct error *open_output(struct output_file **ret)
{
	struct error *err = output_file_open(output_path(), ret);
	if (!err && isatty((*ret)->fd))
		return error_usage("a recording is not for a terminal; name a file with -o");
	return err;
}

struct job {
	const struct recorder_request *target;
	struct output_file *file;
};

static struct error *on_start(void *context)
{
	recorder_note_header(&recorder);
	return output_file_reveal(((struct job *)context)->file);
}

static struct time_range watched_time(void *context)
{
	const struct recorder_request *target = ((struct job *)context)->target;
	struct time_range times = recorder_watched_time(&recorder);
	// A command of ours does not sleep from before the recording.
	return (struct time_range){ target->pids || target->tids ? times.first : 0, times.last };
}

static struct error *write_recording(const struct invocation *call,
				     const struct recorder_request *target,
				     struct output_file *file, struct record_summary *summary)
{
	const struct record_request request = {
		.records = recorder.records,
		.command_line = (const char *const *)recorder.command_line,
		.to = { file->fd, file->name },
		.is_pipe = !file->final_path,
		.caches_binaries = !typed.skips_cache,
		.awaits_maps = typed.names_jit_code && file->final_path,
		.on_start = on_start,
		.watched_time = watched_time,
		.context = &(struct job){ target, file },
	};
	return record_run(call->loader, &request, summary) ?: output_file_settle(file);
}

// A failure of ours is no reason to end the user's work. Returns the status, as from wait().
static int wait_for_command(const struct recorder_request *target, const struct error *err)
{
	struct workload *workload = &recorder.workload;
	bool is_running = workload->pid && !child_has_ended(workload->pid);
	// Beside -p, a command only says for how long.
	bool is_ended = is_running && (recorder.ran_out_of_time || target->pids || target->tids);
	if (is_ended)
		workload_signal(workload, SIGTERM);
	else if (is_running && err && workload->gate < 0)
		message_print("the recording has failed, and the command goes on: %s",
			      err->message);
	int status = workload_wait(workload);
	return is_ended && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM ? 0 : status;
}

// Whether the path still leads to the file. The command may have had its own use for it.
static bool is_in_place(const struct output_file *file)
{
	struct stat own, named;
	return file->final_path && fstat(file->fd, &own) == 0 &&
	       stat(file->final_path, &named) == 0 && is_same_file(&own, &named);
}

// Now that the command has ended, more may be readable. If this fails, the first file is as good.
static void drop_kept_copies(const struct invocation *call, struct output_file **file,
			     struct conversion_counts *counts)
{
	if (!counts->kept_copies || !is_in_place(*file))
		return;
	SCOPED(output_file_destroy) struct output_file *again = NULL;
	struct conversion_counts after = *counts;
	SCOPED(error_destroy) struct error *err = open_output(&again);
	err = err
		      ?: record_complete(call->loader, (*file)->final_path,
					 (struct destination){ again->fd, again->name }, &after);
	if (err || after.kept_copies == counts->kept_copies)
		return;
	err = output_file_commit(again, (struct bytes){ 0 });
	if (err)
		return;
	*counts = after;
	output_file_destroy(*file);
	*file = TAKE(again);
}

static void append_next_step(GString *line, const char *subcommand)
{
	const char *path = output_path();
	g_string_append_printf(line, "; next: %sfastreport %s", getenv("SUDO_UID") ? "sudo " : "",
			       subcommand);
	g_autofree char *quoted = g_shell_quote(path);
	if (strcmp(path, DEFAULT_INPUT) != 0)
		g_string_append_printf(
			line, " -i %s",
			g_regex_match_simple("^[\\w./+-]+$", path, G_REGEX_RAW, 0) ? path : quoted);
}

static char *closing_line(const struct output_file *file, const struct record_summary *summary)
{
	const struct conversion_counts *counts = &summary->counts;
	GString *line = g_string_new(NULL);
	g_string_printf(line, "%" PRIu64 " sample%s in %s", counts->samples,
			counts->samples == 1 ? "" : "s", file->name);
	struct stat status;
	if (file->final_path && fstat(file->fd, &status) == 0) {
		g_autofree char *size = g_format_size((uint64_t)status.st_size);
		g_string_append_printf(line, " (%s)", size);
	}
	// Rounded down, so that 100% is all.
	uint64_t per_mille = counts->stacks ? 1000 * counts->complete_stacks / counts->stacks : 0;
	if (counts->stacks)
		g_string_append_printf(line, ", %g%% of stacks complete", (double)per_mille / 10);
	g_string_append_printf(line, ", %" PRIu64 " lost", summary->lost_samples);
	const char *view = typed.wants_waits ? "waits" : "report";
	bool needs_doctor = 100 * counts->avoidable_cuts > MOST_CUT_PERCENT * counts->stacks;
	if (file->final_path && counts->samples)
		append_next_step(line, needs_doctor ? "doctor" : view);
	return g_string_free(line, FALSE);
}

static void tell_of(struct warnings *warnings, const struct output_file *file,
		    const struct record_summary *summary)
{
	warnings_count(warnings, WARNING_NOTICE, summary->counts.kept_copies,
		       "samples that keep their stack copy, as a binary could not be read");
	if (summary->lost_samples)
		warnings_add(warnings, WARNING_NOTICE,
			     "perf's buffers overflowed: lower the rate with -F, copy less with "
			     "--call-graph dwarf,16384%s",
			     geteuid() ? ", or allow larger ones with 'ulimit -l'" : "");
	if (recorder.had_to_kill)
		warnings_add(
			warnings, WARNING_NOTICE,
			"perf did not stop and was killed, so the last samples may be missing");
	if (!typed.is_quiet)
		message_set_last_line(closing_line(file, summary));
}

static struct error *record(const struct invocation *call, struct recorder_request *target)
{
	SCOPED(output_file_destroy) struct output_file *file = NULL;
	struct error *err = open_output(&file);
	if (!err && is_standard_output(file->fd))
		target->streams = STREAMS_OUTPUT_TO_ERROR;
	err = err ?: recorder_start(target, &recorder);
	if (err)
		return err;
	struct sigaction inherited;
	sigaction(SIGINT, NULL, &inherited);
	ignores_interrupts = inherited.sa_handler == SIG_IGN;
	fatal_divert_first_signal(on_first_signal);

	struct record_summary summary = { 0 };
	err = recorder_finish(&recorder, write_recording(call, target, file, &summary));
	if (err && file->is_revealed)
		err = error_wrap(err, "%s is whole, but ends early", file->name);
	int status = wait_for_command(target, err);
	if (!err) {
		drop_kept_copies(call, &file, &summary.counts);
		tell_of(call->run->warnings, file, &summary);
		message_pass_status(status);
	}
	return err;
}

static struct error *run_record(const struct invocation *call)
{
	reserve_standard_streams();
	message_set_quiet(typed.is_quiet);
	struct recorder_request target;
	g_auto(GStrv) words = NULL;
	struct error *err = resolve_target(call, &target) ?: split_perf_args(&words);
	if (err)
		return err;
	g_auto(GStrv) environment = typed.names_jit_code ? jit_settings_environment() : NULL;
	target.more_words = (const char *const *)words;
	target.environment = (const char *const *)environment;
	return record(call, &target);
}

static const struct poptOption options[] = {
	{ "output", 'o', POPT_ARG_STRING, &typed.output, 0,
	  "the recording (" DEFAULT_INPUT "); - is stdout", "FILE" },
	TARGET_OPTIONS,
	{ "duration", 0, POPT_ARG_STRING, &typed.duration, 0, "stop after so long", "SECONDS" },
	{ "wall", 0, POPT_ARG_NONE, &typed.wants_waits, 0, "also record where threads wait", NULL },
	{ "jit", 0, POPT_ARG_NONE, &typed.names_jit_code, 0,
	  "have Python, Node, Java and .NET name their code", NULL },
	{ "call-graph", 0, POPT_ARG_STRING, &typed.call_graph, 0,
	  "how perf takes stacks (dwarf,65528; fp for Go)", "MODE" },
	{ NULL, 'g', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, NULL, 0,
	  "accepted for perf's sake: stacks are always recorded", NULL },
	{ "perf-args", 0, POPT_ARG_ARGV, &typed.perf_args, 0,
	  "more options for perf record; may be repeated", "WORDS" },
	{ "no-buildid-cache", 'N', POPT_ARG_NONE, &typed.skips_cache, 0,
	  "keep no copies of the binaries in ~/.debug", NULL },
	{ "quiet", 'q', POPT_ARG_NONE, &typed.is_quiet, 0, "say nothing unless it fails", NULL },
	OPTION_GROUP(jobs_option_table, NULL),
	POPT_TABLEEND,
};

static const struct command command = {
	.name = "record",
	.summary = "record with perf: whole stacks in a small file",
	.arguments = "[-- COMMAND...]",
	.examples = (const char *const[]){ "fastreport record -- ./program",
					   "fastreport record -p 1234 --duration 30",
					   "fastreport record --jit -- python3 app.py",
					   "sudo fastreport record --wall -- ./server",
					   "sudo fastreport record -a --perf-args='--all-cgroups'",
					   NULL },
	.options = options,
	.other_flags_advice = "perf's own options go in --perf-args='...'",
	.skips_default_input = reads_no_file,
	.arguments_are_command = true,
	.run = run_record,
};
REGISTER_COMMAND(command);
