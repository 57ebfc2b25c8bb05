#include "cli/invocation/invocation.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/threads/teardown.h"
#include "cli/invocation/command.h"
#include "cli/invocation/output.h"
#include "cli/invocation/pager.h"
#include "cli/invocation/stand_in.h"
#include "cli/options/filter_options.h"
#include "cli/process/piped_input.h"
#include "cli/process/progress_bar.h"

// Present only when a sanitizer that looks for leaks is linked in.
extern void leak_check(void) __asm__("__lsan_do_leak_check") __attribute__((weak));

struct error *open_only_recording(const struct invocation *call, struct recording **ret)
{
	if (call->request->inputs[1])
		return error_usage(
			"this subcommand reads one recording, but -i was given more than once");
	return loader_open_recording(call->loader, call->request->inputs[0], ret);
}

static struct error *vet_recording(const void *context, const char *path)
{
	const struct shared_options *options = context;
	if (!options->input_was_given && strcmp(path, DEFAULT_INPUT) == 0 &&
	    access(path, F_OK) != 0 && errno == ENOENT)
		return error_format("there is no %s here; make one with 'fastreport record -- "
				    "PROGRAM', or name another with -i FILE",
				    path);
	return NULL;
}

static struct error *vet_input(const void *context G_GNUC_UNUSED, const char *path)
{
	return output_vet_input(path);
}

static void note_input(const char *path, const struct recording *recording)
{
	stand_in_vet_recording(recording);
	output_note_input(path, recording);
}

static void print_warnings(const struct invocation *call)
{
	loader_flush_warnings(call->loader);
	if (message_is_quiet() && !warnings_tell_of_damage(call->run->warnings))
		return;
	g_auto(GStrv) lines = warnings_lines(call->run->warnings);
	for (char **line = lines; *line; line++)
		message_print("warning: %s", *line);
}

static void print_pass(const struct pass_timing *pass)
{
	fprintf(stderr, "%-24s %10.1f %10.1f %10.1f %13.1f\n", pass->name, pass->wall_seconds * 1e3,
		pass->cpu_seconds * 1e3, pass->serial_seconds * 1e3, pass->long_task_seconds * 1e3);
}

static void print_timings(const struct run *run)
{
	const struct timings *timings = run->timings;
	struct pass_timing total = { .name = "total" };
	fprintf(stderr, "%-24s %10s %10s %10s %13s\n", "pass", "wall ms", "CPU ms", "serial ms",
		"long task ms");
	for (unsigned i = 0; i < timings->passes->len; i++) {
		const struct pass_timing *pass =
			&g_array_index(timings->passes, struct pass_timing, i);
		print_pass(pass);
		total.wall_seconds += pass->wall_seconds;
		total.cpu_seconds += pass->cpu_seconds;
		total.serial_seconds += pass->serial_seconds;
		total.long_task_seconds += pass->long_task_seconds;
	}
	print_pass(&total);
	// As in Amdahl's law, it is a share of the time that one core would take.
	double alone = MAX(total.cpu_seconds, total.wall_seconds);
	fprintf(stderr,
		"serial share: %.1f%% of the work, and %.1f%% in long tasks, with --jobs %u\n",
		100 * total.serial_seconds / alone, 100 * total.long_task_seconds / alone,
		pool_size(run->pool));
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

static enum exit_status conclude(const struct invocation *call, struct error *err)
{
	stand_in_vet_error(err);
	progress_bar_erase();
	timings_end_pass(call->run->timings, "output");
	if (!err && teardown_pays(call->run->pool))
		teardown_in_parallel(call->run->pool);
	timings_end_pass(call->run->timings, "teardown");
	pager_finish();
	if (err && err->kind == ERROR_OUTPUT_CLOSED)
		return message_conclude(err);
	print_warnings(call);
	if (!err && call->options->timings)
		print_timings(call->run);
	return message_conclude(err ?: output_check_last(call));
}

static void choose_default_input(struct shared_options *options, struct request *request)
{
	static const char *const piped[] = { "-", NULL };
	if (!stand_in_chooses_input(&options->input_is_piped)) {
		enum piped_input found = piped_input_await();
		options->input_is_piped = found == PIPED_RECORDING;
		options->input_is_in_doubt = found == PIPED_IN_DOUBT;
	}
	if (options->input_is_piped)
		request->inputs = piped;
	if (options->input_is_in_doubt && access(DEFAULT_INPUT, F_OK) == 0)
		message_print("reading %s, as no recording has come on standard input; -i says "
			      "which to read",
			      DEFAULT_INPUT);
}

enum exit_status invoke(const struct command *command, const char *const *arguments)
{
	static const char *const no_arguments[] = { NULL };
	struct shared_options options;
	struct request request;
	struct invocation call = { arguments ?: no_arguments, &options, .request = &request };
	SCOPED(filter_destroy) struct filter *filter = NULL;
	struct error *err = shared_options_resolve(&options, &request);
	err = err ?: filter_options_resolve(&request, &filter);
	request.symbols.report_download = progress_bar_show_download;
	if (!err && !options.input_was_given &&
	    !(command->skips_default_input && command->skips_default_input(call.arguments)))
		choose_default_input(&options, &request);
	stand_in_vet_error(err);
	if (request.inputs[1]) // perf reads only the last.
		stand_in_hand_over();
	stand_in_vet_inputs(request.inputs);
	stand_in_vet_inputs(call.arguments);
	err = err ?: run_create(options.jobs, &call.run);
	if (err)
		return message_conclude(err);
	if (options.timings)
		pool_start_timing(call.run->pool);

	const struct load_hooks hooks = {
		.vet_input = vet_input,
		.vet_recording = vet_recording,
		.on_input = note_input,
		.start_progress = progress_bar_start,
		.end_progress = progress_bar_erase,
		.context = &options,
	};
	call.loader = loader_create(call.run, &request, &hooks);
	enum exit_status status = conclude(&call, command->run(&call));
	output_close();
	if (leak_check) {
		loader_destroy(call.loader);
		run_destroy(call.run);
	}
	return status;
}
