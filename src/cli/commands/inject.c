#include <sys/stat.h>
#include <unistd.h>

#include "cli/invocation/command.h"
#include "cli/invocation/output.h"
#include "cli/process/progress_bar.h"
#include "ingest/header/wall_clock.h"
#include "ingest/open_recording.h"
#include "output/inject/inject.h"

static struct {
	char *output;
	int converts, adds_build_ids, compresses, adds_functions;
	int lists_all, marks_used_mappings, marks_all_mappings;
} typed;

static const struct poptOption options[] = {
	{ "convert-callchain", 0, POPT_ARG_NONE, &typed.converts, 0,
	  "replace registers and stack copies with callchains", NULL },
	{ "output", 'o', POPT_ARG_STRING, &typed.output, 0, "the new recording; - is stdout (-)",
	  "FILE" },
	{ "build-ids", 'b', POPT_ARG_NONE, &typed.adds_build_ids, 0,
	  "add the build ids of sampled binaries", NULL },
	{ "jit", 'j', POPT_ARG_NONE, &typed.adds_functions, 0,
	  "convert, and add jitdump code in the form that perf reads", NULL },
	{ "buildid-all", 0, POPT_ARG_NONE, &typed.lists_all, 0,
	  "add the build ids of all mapped binaries", NULL },
	{ "mmap2-buildids", 'B', POPT_ARG_NONE, &typed.marks_used_mappings, 0,
	  "drop unused mappings, and put build ids into the others", NULL },
	{ "mmap2-buildid-all", 0, POPT_ARG_NONE, &typed.marks_all_mappings, 0,
	  "put build ids into all mappings", NULL },
	{ "compress", 'z', POPT_ARG_NONE, &typed.compresses, 0, "compress, as perf record -z does",
	  NULL },
	FILTER_OPTIONS,
	SYMBOL_OPTIONS,
	COMMON_OPTIONS,
	POPT_TABLEEND,
};

static int64_t end_of(const struct recording *recording)
{
	struct wall_clock clock = wall_clock_of(recording);
	if (!clock.last_sample || wall_clock_ends_with_file(&clock))
		return recording->modified_ns;
	wall_clock_sharpen(&clock);
	return wall_clock_end(&clock);
}

// Its time tells when the recording was made, and so which binaries have changed since.
static void keep_time(const struct recording *recording, const struct output_file *out)
{
	const int64_t second = 1000000000, modified = end_of(recording);
	const struct timespec times[2] = { { .tv_nsec = UTIME_OMIT },
					   { modified / second, modified % second } };
	if (modified && out->final_path)
		futimens(out->fd, times);
}

// The file of generated code goes with the output, and is as private.
static struct mapping_changes mapping_changes_for(const struct output_file *out, const char *folder)
{
	return (struct mapping_changes){
		.adds_functions = typed.adds_functions,
		.code_folder = folder,
		.code_mode = out->final_path && out->mode & S_IROTH ? 0644 : 0600,
		.adds_build_ids = typed.marks_used_mappings || typed.marks_all_mappings,
		.drops_unused = typed.marks_used_mappings && !typed.marks_all_mappings,
	};
}

static struct error *run(const struct invocation *call)
{
	const struct filter *filter = call->request->filter;
	if (filter_drops_frames(filter))
		return error_usage("%s is for views: inject keeps every frame",
				   filter_has(filter, FILTER_HIDE) ? "--hide" : "--only");
	SCOPED(recording_destroy) struct recording *recording = NULL;
	const struct output_request output = {
		typed.output ?: "-",
		.terminal_refusal = "a recording is not for a terminal",
	};
	const struct output_file *out;
	struct error *err = output_open(call, &output, &out);
	err = err ?: open_only_recording(call, &recording);
	if (err)
		return err;
	g_autofree char *path = g_canonicalize_filename(out->final_path ?: "-", NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	struct inject_options inject = {
		.shape = { .is_pipe_layout = !out->final_path,
			   .has_converted_samples = typed.converts || typed.adds_functions,
			   .is_compressed = typed.compresses },
		.adds_build_ids = typed.adds_build_ids || typed.lists_all,
		.lists_all_mapped = typed.lists_all,
		.mappings = mapping_changes_for(out, folder),
		.selection = request_selection(call->request),
		.progress = out->final_path ? progress_bar_start() : NULL,
	};
	err = inject_write(recording, loader_symcache(call->loader, DETAIL_INLINES), &inject,
			   (struct destination){ out->fd, out->name });
	keep_time(recording, out);
	return err ?: output_commit(call, (struct bytes){ 0 });
}

static const struct command command = {
	.name = "inject",
	.summary = "write a recording anew, with callchains in place of stack copies",
	.examples =
		(const char *const[]){
			"fastreport inject --convert-callchain -i perf.data -o small.data",
			"fastreport inject --convert-callchain -z -b -i - -o archive.data",
			"fastreport inject -j -i perf.data -o for-perf.data",
			"fastreport inject -i damaged.data -o sound.data",
			NULL,
		},
	.options = options,
	.unsupported_flags = "-s --sched-stat --aslr --guest-data --guestmount --itrace "
			     "--known-build-ids --strip --vm-time-correlation",
	.idle_flags = "-v --verbose --unwind-style=",
	.run = run,
};
REGISTER_COMMAND(command);
