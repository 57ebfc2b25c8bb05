#include <unistd.h>

#include "base/text.h"
#include "cli/commands/inspect.h"
#include "cli/invocation/command.h"
#include "cli/invocation/output.h"
#include "cli/invocation/pager.h"
#include "cli/options/suggest.h"
#include "cli/process/progress_bar.h"
#include "ingest/open_recording.h"
#include "output/script/script.h"

static struct {
	char **fields, *last_frames, *most_blocks;
	int hides_stacks, full_source_path, kernel_paths, per_event;
	int nanoseconds, since_first, since_previous;
	int header, header_only, extended_header;
	int mmap_events, task_events, lost_events, switch_events;
	int namespace_events, cgroup_events, bpf_events, round_events, dump;
} typed;

#define RARE_FLAG(name, letter, field, help)                                                       \
	{                                                                                          \
		name, letter, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &typed.field, 0, help, NULL \
	}

static const struct poptOption options[] = {
	{ "fields", 'F', POPT_ARG_ARGV, &typed.fields, 0,
	  "what to print; +field adds, -field drops", "LIST" },
	{ "hide-call-graph", 'G', POPT_ARG_NONE, &typed.hides_stacks, 0, "one line a sample",
	  NULL },
	{ "full-source-path", 0, POPT_ARG_NONE, &typed.full_source_path, 0,
	  "whole paths in srcline", NULL },
	{ "ns", 0, POPT_ARG_NONE, &typed.nanoseconds, 0, "times to the nanosecond", NULL },
	{ "reltime", 0, POPT_ARG_NONE, &typed.since_first, 0, "times since the first line", NULL },
	{ "deltatime", 0, POPT_ARG_NONE, &typed.since_previous, 0, "times since the line before",
	  NULL },
	{ "header", 0, POPT_ARG_NONE, &typed.header, 0, "start with the recording's header", NULL },
	{ "header-only", 0, POPT_ARG_NONE, &typed.header_only, 0, "print only the header", NULL },
	{ "show-info", 'I', POPT_ARG_NONE, &typed.extended_header, 0,
	  "add the machine's topology to the header", NULL },
	{ "show-mmap-events", 0, POPT_ARG_NONE, &typed.mmap_events, 0, "also print mappings",
	  NULL },
	{ "show-task-events", 0, POPT_ARG_NONE, &typed.task_events, 0,
	  "also print forks, renamings and exits", NULL },
	{ "show-lost-events", 0, POPT_ARG_NONE, &typed.lost_events, 0,
	  "also print where records were lost", NULL },
	{ "show-switch-events", 0, POPT_ARG_NONE, &typed.switch_events, 0,
	  "also print context switches", NULL },
	RARE_FLAG("show-namespace-events", 0, namespace_events, "also print tasks' namespaces"),
	RARE_FLAG("show-cgroup-events", 0, cgroup_events, "also print control groups"),
	RARE_FLAG("show-bpf-events", 0, bpf_events, "also print BPF programs as they come and go"),
	RARE_FLAG("show-round-events", 0, round_events,
		  "keep the file's order, and print its rounds"),
	RARE_FLAG("dump-raw-trace", 'D', dump, "print every record, as bytes too"),
	RARE_FLAG("dump-unsorted-raw-trace", 0, dump, "the same as -D"),
	RARE_FLAG("show-kernel-path", 0, kernel_paths, "the files of the kernel and its modules"),
	RARE_FLAG("per-event-dump", 0, per_event, "write each event to INPUT.EVENT.dump"),
	{ "max-blocks", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &typed.most_blocks, 0,
	  "only the code of the last N blocks in brstackinsn", "N" },
	{ "stop-bt", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &typed.last_frames, 0,
	  "end stacks at these functions", "LIST" },
	FILTER_OPTIONS,
	SWITCH_OPTIONS,
	SCRIPT_FILTER_OPTIONS,
	SYMBOL_OPTIONS,
	COMMON_OPTIONS,
	POPT_TABLEEND,
};

static struct error *resolve_fields(struct field_choice *ret)
{
	g_autofree const char **names = script_field_names();
	for (char **text = typed.fields; text && *text; text++) {
		g_autofree char *unknown = NULL;
		SCOPED(error_destroy) struct error *err = field_choice_apply(ret, *text, &unknown);
		if (err)
			return unknown ? suggestion_among(unknown, "field", names) : TAKE(err);
	}
	return NULL;
}

static uint64_t shown_records(void)
{
	uint64_t types = 0;
	if (typed.mmap_events)
		types |= 1 << PERF_RECORD_MMAP | 1 << PERF_RECORD_MMAP2;
	if (typed.task_events)
		types |= 1 << PERF_RECORD_COMM | 1 << PERF_RECORD_FORK | 1 << PERF_RECORD_EXIT;
	if (typed.lost_events)
		types |= 1 << PERF_RECORD_LOST;
	if (typed.switch_events)
		types |= 1 << PERF_RECORD_SWITCH | 1 << PERF_RECORD_SWITCH_CPU_WIDE;
	if (typed.namespace_events)
		types |= 1 << PERF_RECORD_NAMESPACES;
	if (typed.cgroup_events)
		types |= 1 << PERF_RECORD_CGROUP;
	if (typed.bpf_events)
		types |= 1 << PERF_RECORD_KSYMBOL | 1 << PERF_RECORD_BPF_EVENT;
	return types;
}

static struct error *resolve_last_frames(struct loader *loader, const struct filter **ret)
{
	if (!typed.last_frames)
		return NULL;
	struct filter *filter;
	struct error *err = filter_create(
		(const char *[FILTER_KEY_COUNT]){ [FILTER_SYMBOL] = typed.last_frames }, &filter);
	if (!err)
		*ret = loader_keep(loader, filter, (GDestroyNotify)filter_destroy);
	return error_wrap(err, "--stop-bt");
}

static struct error *resolve_options(const struct invocation *call, struct script_options *ret)
{
	*ret = (struct script_options){
		.time = { .nanoseconds = typed.nanoseconds },
		.hides_stacks = typed.hides_stacks,
		.full_source_path = typed.full_source_path,
		.shows_kernel_paths = typed.kernel_paths,
		.shown_records = shown_records(),
		.shows_rounds = typed.round_events,
		.selection = request_selection(call->request),
	};
	if (typed.since_first && typed.since_previous)
		return error_usage("--reltime and --deltatime cannot be combined; leave one out");
	if (typed.since_first || typed.since_previous)
		ret->time.base = typed.since_first ? TIME_SINCE_FIRST : TIME_SINCE_PREVIOUS;
	struct error *err =
		option_integer("--max-blocks", typed.most_blocks, 0, INT32_MAX, &ret->most_blocks);
	return err ?: resolve_fields(&ret->fields) ?: resolve_last_frames(call->loader, &ret->last_frames);
}

static struct error *write_samples(const struct invocation *call, struct recording *recording,
				   struct script_options script, struct destination to)
{
	// llvm-profgen mends chains itself, by the branches beside them.
	script.selection.unwind.keeps_recorded_chain =
		script_fields_shown(recording, &script) & FIELD_BRSTACK;
	bool shows_lines =
		script_fields_shown(recording, &script) & (FIELD_SRCLINE | FIELD_SRCCODE);
	struct symcache *cache =
		loader_symcache(call->loader, shows_lines ? DETAIL_ALL : DETAIL_INLINES);
	return script_write(recording, cache, &script, to);
}

// Different names may come to one path, as "a/b" and "a_b" do. `taken` owns the result.
static const char *dump_path(const char *input, const char *event, GHashTable *taken)
{
	g_autofree char *name = g_strdelimit(text_printable(event), "/", '_');
	char *path = g_strdup_printf("%s.%s.dump", input, name);
	for (unsigned number = 2; g_hash_table_contains(taken, path); number++) {
		g_free(path);
		path = g_strdup_printf("%s.%s.%u.dump", input, name, number);
	}
	g_hash_table_add(taken, path);
	return path;
}

static struct error *dump_event(const struct invocation *call, struct script_options script,
				const char *path)
{
	const struct output_request request = { .path = path };
	const struct output_file *out;
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err =
		output_open(call, &request, &out) ?: open_only_recording(call, &recording);
	err = err
		      ?: write_samples(call, recording, script,
				       (struct destination){ out->fd, out->name });
	err = err ?: output_commit(call, (struct bytes){ 0 });
	output_close();
	return err;
}

// A pass for each event.
static struct error *dump_events(const struct invocation *call, const struct event_list *events,
				 struct script_options script)
{
	const char *input = call->request->inputs[0];
	if (path_names_descriptor(input) ||
	    !g_file_test(input, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
		return error_usage("--per-event-dump needs a file, and no pipe");
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	loader_keep(call->loader, paths, (GDestroyNotify)g_hash_table_unref);
	struct error *err = NULL;
	for (size_t i = 0; !err && i < events->all.count; i++) {
		script.only_event = events->all.items[i].name;
		if (g_hash_table_add(names, (void *)script.only_event))
			err = dump_event(call, script, dump_path(input, script.only_event, paths));
	}
	return err;
}

static struct error *run(const struct invocation *call)
{
	if (typed.dump && !typed.header_only)
		return inspect(call,
			       &(struct inspection){ "script", typed.header, typed.extended_header,
						     INSPECT_RECORDS });
	struct script_options script;
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err = resolve_options(call, &script);
	err = err ?: open_only_recording(call, &recording);
	if (err)
		return err;
	pager_start("script");
	if (typed.header || typed.header_only)
		err = inspect_print_header(recording, typed.extended_header);
	if (err || typed.header_only)
		return err;
	if (typed.per_event)
		return dump_events(call, &recording->events, script);

	// Behind a pipe, a pager or a filter may be printing to the terminal that the bar would be
	// on.
	if (lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0 && !isatty(STDOUT_FILENO))
		script.progress = progress_bar_start();
	return write_samples(call, recording, script, STANDARD_OUTPUT);
}

static const struct command command = {
	.name = "script",
	.summary = "print every sample with its stack",
	.examples =
		(const char *const[]){
			"fastreport script | stackcollapse-perf.pl",
			"fastreport script -F +srcline,+pid --comms worker-1",
			"fastreport script -G -F time,ip,sym --reltime",
			NULL,
		},
	.options = options,
	.unsupported_flags = "--debug-mode -g --gen-script -L --Latency -l --list -s --script "
			     "--call-ret-trace --call-trace --dlarg --dlfilter --graph-function "
			     "--guest-code --guestmount --guestvmlinux --insn-trace --itrace "
			     "--list-dlfilters --show-text-poke-events --xed",
	.idle_flags =
		"-a --all-cpus -v --verbose --addr2line= --demangle-kernel --merge-callchains "
		"--unwind-style=",
	.run = run,
};
REGISTER_COMMAND(command);
