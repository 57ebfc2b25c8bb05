// `fastreport sched latency` and `sched timehist`: what the scheduler did with each thread.
#include "cli/invocation/command.h"
#include "cli/invocation/pager.h"
#include "cli/invocation/reread.h"
#include "cli/invocation/stand_in.h"
#include "cli/process/progress_bar.h"
#include "ingest/header/record_command.h"
#include "ingest/open_recording.h"
#include "merge/spans/loss_pass.h"
#include "output/sched/idle_causes.h"
#include "output/sched/latency_table.h"
#include "output/sched/run_summary.h"
#include "output/sched/timehist.h"

#define DEFAULT_FRAMES 5
#define LOWEST_PRIORITY 139

static struct {
	char *filters[FILTER_KEY_COUNT];
	char *sort, *priorities;
	int by_thread, summary_only, with_summary, hides_stacks, pinned;
	int wakeups, migrations, next, state, priority, cpu_columns, delay_before_move, idling;
} typed;

#define PINNED_HELP "threads ran only on the recorded CPUs"

static const struct poptOption latency_options[] = {
	{ "sort", 's', POPT_ARG_STRING, &typed.sort, 0, "by avg, max, switch, runtime or pid",
	  "KEYS" },
	{ "pids", 'p', POPT_ARG_NONE, &typed.by_thread, 0, "a row for each thread, not each name",
	  NULL },
	{ "CPU", 'C', POPT_ARG_STRING, &typed.filters[FILTER_CPU], 0, "only these CPUs", "LIST" },
	{ "pinned", 0, POPT_ARG_NONE, &typed.pinned, 0, PINNED_HELP, NULL },
	POPT_TABLEEND,
};

#define FLAG(name, letter, variable, help)                                                         \
	{                                                                                          \
		name, letter, POPT_ARG_NONE, &typed.variable, 0, help, NULL                        \
	}

static const struct poptOption timehist_options[] = {
	FLAG("summary", 's', summary_only, "only the totals of each thread"),
	FLAG("with-summary", 'S', with_summary, "the lines, then the totals"),
	FLAG("wakeups", 'w', wakeups, "also a line for each wake-up"),
	FLAG("migrations", 'M', migrations, "also a line for each move to another CPU"),
	FLAG("next", 'n', next, "the thread that runs next"),
	FLAG("state", 0, state, "why it left the CPU; totals of waits"),
	FLAG("show-prio", 0, priority, "the thread's priority"),
	FLAG("pre-migrations", 'P', delay_before_move, "the delay before a move to another CPU"),
	FLAG("cpu-visual", 'V', cpu_columns, "a column for each CPU"),
	{ "idle-hist", 'I', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &typed.idling, 0,
	  "only idle time, and the threads that it follows", NULL },
	FLAG("no-call-graph", 0, hides_stacks, "leave out the stacks (5 frames)"),
	{ "call-graph", 'g', POPT_ARG_VAL | POPT_ARGFLAG_DOC_HIDDEN, &typed.hides_stacks, 0,
	  "show stacks (the default)", NULL },
	{ "pid", 'p', POPT_ARG_STRING, &typed.filters[FILTER_PID], 0, "only these processes",
	  "LIST" },
	{ "tid", 't', POPT_ARG_STRING, &typed.filters[FILTER_TID], 0, "only these threads",
	  "LIST" },
	{ "cpu", 'C', POPT_ARG_STRING, &typed.filters[FILTER_CPU], 0, "only these CPUs", "LIST" },
	{ "prio", 0, POPT_ARG_STRING, &typed.priorities, 0, "only these priorities, as in 0-99",
	  "LIST" },
	{ "time", 0, POPT_ARG_STRING, &typed.filters[FILTER_TIME], 0, "only this time, in seconds",
	  "START,STOP" },
	{ "pinned", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &typed.pinned, 0, PINNED_HELP,
	  NULL },
	POPT_TABLEEND,
};

// All that a run holds.
struct session {
	struct filter *filter;
	struct range_set priorities;
	struct recording *recording;
	char *path; // Opens it again.
	struct sched_events events;
	struct sched_rules rules;
	struct sched_result result;
};

static void session_deinit(struct session *session)
{
	sched_result_deinit(&session->result);
	g_free(session->rules.losses.items);
	sched_events_deinit(&session->events);
	g_clear_pointer(&session->recording, recording_destroy);
	g_free(session->path);
	range_set_deinit(&session->priorities);
	g_clear_pointer(&session->filter, filter_destroy);
}

static struct error *resolve_window(const GArray *times, struct time_range *ret)
{
	*ret = (struct time_range){ 0, UINT64_MAX };
	if (times && (times->len != 1 || time_ranges_have_shares(times)))
		return error_usage("--time takes one range of seconds here, as in 7497.5,7498");
	if (times)
		*ret = g_array_index(times, struct typed_time_range, 0).range;
	return NULL;
}

static struct error *resolve_rules(struct session *session)
{
	struct sched_rules *rules = &session->rules;
	struct error *err = filter_create((const char *const *)typed.filters, &session->filter);
	if (err)
		return err;
	rules->filter = filter_is_empty(session->filter) ? NULL : session->filter;
	if (typed.priorities) {
		err = option_numbers("--prio", typed.priorities, 0, LOWEST_PRIORITY,
				     &session->priorities);
		rules->priorities = &session->priorities;
	}
	return err ?: resolve_window(filter_times(session->filter), &rules->window);
}

// perf takes threads to be pinned, and its form cannot say that a time is unknown.
static void heed_missing_cpus(struct session *session)
{
	const struct recording *recording = session->recording;
	session->rules.lacks_cpus =
		!typed.pinned && !stand_in_is_active() && record_command_of(recording).lacks_cpus;
	if (session->rules.lacks_cpus)
		warnings_add(
			recording->run->warnings, WARNING_NOTICE,
			"%s holds only some CPUs, so its waits are unknown; add --pinned if its "
			"threads cannot run on the others",
			recording->name);
}

static struct error *session_open(struct session *session, const struct invocation *call,
				  bool needs_wakeups)
{
	struct error *err = resolve_rules(session)
		       ?: open_to_reread(call, &session->recording, &session->path)
		       ?: sched_events_find(session->recording, needs_wakeups, &session->events);
	if (err)
		return err;
	heed_missing_cpus(session);
	return loss_pass_run(session->recording, session->path, &session->rules.losses);
}

static struct error *session_replay(struct session *session, struct sched_printer *printer)
{
	struct error *err =
		sched_replay(session->recording, &session->events, &session->rules, printer,
			     printer ? NULL : progress_bar_start(), &session->result);
	progress_bar_erase();
	return err;
}

static struct error *resolve_keys(struct latency_options *ret)
{
	static const char *const names[] = { "avg", "max", "switch", "runtime", "pid", NULL };
	g_auto(GStrv) words = g_strsplit_set(typed.sort ?: "", ", ", 0);
	for (char **word = words; *word; word++) {
		unsigned key = 0;
		struct error *err = **word ? option_choice("--sort", *word, names, &key) : NULL;
		if (err)
			return err;
		if (**word && ret->key_count < LATENCY_KEY_COUNT)
			ret->keys[ret->key_count++] = key;
	}
	return NULL;
}

static struct error *run_latency(const struct invocation *call)
{
	struct latency_options options = { .by_thread = typed.by_thread,
					   .shows_unknowns = !stand_in_is_active() };
	struct session session = { 0 };
	struct error *err = resolve_keys(&options) ?: session_open(&session, call, true);
	err = err ?: session_replay(&session, NULL);
	if (!err) {
		struct buffer text = { 0 };
		latency_table_append(&text, &session.events, &session.result, &options);
		pager_start("sched");
		err = destination_drain(STANDARD_OUTPUT, &text);
	}
	session_deinit(&session);
	return err;
}

static uint64_t unknown_time(void)
{
	return stand_in_is_active() ? 0 : UNKNOWN_TIME;
}

static struct error *print_lines(struct session *session, const struct invocation *call)
{
	const struct request *request = call->request;
	const struct timehist_options options = {
		.shows_wakeups = typed.wakeups,
		.shows_migrations = typed.migrations,
		.shows_next = typed.next,
		.shows_state = typed.state,
		.shows_priority = typed.priority,
		.shows_cpu_columns = typed.cpu_columns,
		.shows_delay_before_move = typed.delay_before_move,
		.only_idle = typed.idling,
		.unknown_time = unknown_time(),
		.most_frames = typed.hides_stacks	    ? 0
			       : request->cuts_saved_stacks ? request->max_stack
							    : DEFAULT_FRAMES,
	};
	pager_start("sched");
	SCOPED(timehist_destroy) struct sched_printer *printer = NULL;
	struct error *err = timehist_begin(session->recording, &session->events,
					   loader_symcache(call->loader, 0), &options,
					   STANDARD_OUTPUT, &printer);
	return err ?: session_replay(session, printer);
}

static struct error *check_migrations(const struct session *session)
{
	if (session->events.has_migrations || !(typed.migrations || typed.delay_before_move))
		return NULL;
	return error_format("%s needs samples of sched:sched_migrate_task, which %s lacks; record "
			    "with `perf sched record PROGRAM`",
			    typed.migrations ? "--migrations" : "--pre-migrations",
			    session->recording->name);
}

static struct error *sum_up_idling(struct session *session, const struct invocation *call)
{
	SCOPED(recording_destroy) struct recording *again = NULL;
	sched_result_deinit(&session->result);
	session->result = (struct sched_result){ 0 };
	struct error *err =
		typed.summary_only ? NULL : recording_open(call->run, session->path, &again);
	if (again)
		recording_follow(again, session->recording);
	return err
		       ?: idle_causes_replay(again ?: session->recording, &session->events,
					     &session->rules, &session->result);
}

static struct error *print_summary(struct session *session, const struct invocation *call)
{
	struct error *err = typed.idling	 ? sum_up_idling(session, call)
			    : typed.summary_only ? session_replay(session, NULL)
						 : NULL;
	if (err)
		return err;
	struct buffer text = { 0 };
	const struct summary_style style = { typed.state && !typed.idling, typed.idling,
					     unknown_time() };
	run_summary_append(&text, session->recording, &session->rules, &session->result, style);
	if (typed.summary_only)
		pager_start("sched");
	return destination_drain(STANDARD_OUTPUT, &text);
}

static struct error *run_timehist(const struct invocation *call)
{
	if (typed.summary_only && (typed.wakeups || typed.migrations || typed.next))
		return error_usage("--summary prints no lines for -w, -M or -n to add to; use -S");
	if (typed.idling && (typed.wakeups || typed.migrations))
		return error_usage("--idle-hist shows only switches; leave out -w and -M");
	struct session session = { 0 };
	struct error *err =
		session_open(&session, call, typed.wakeups) ?: check_migrations(&session);
	if (!err && !typed.summary_only)
		err = print_lines(&session, call);
	if (!err && (typed.summary_only || typed.with_summary))
		err = print_summary(&session, call);
	session_deinit(&session);
	return err;
}

static const struct command latency = {
	.name = "sched latency",
	.summary = "show how long threads waited for a CPU",
	.examples = (const char *const[]){ "fastreport sched latency -p -s max", NULL },
	.options = (const struct poptOption[]){ OPTION_GROUP(latency_options, NULL), COMMON_OPTIONS,
						POPT_TABLEEND },
	.unsupported_flags = "-D --dump-raw-trace",
	.idle_flags = "-v --verbose",
	.run = run_latency,
};

static const struct command timehist = {
	.name = "sched timehist",
	.summary = "print each context switch, with the times before it",
	.examples = (const char *const[]){ "fastreport sched timehist -w --state -p 1234",
					   "fastreport sched timehist --summary", NULL },
	.options = (const struct poptOption[]){ OPTION_GROUP(timehist_options, NULL),
						SYMBOL_OPTIONS, COMMON_OPTIONS, POPT_TABLEEND },
	.unsupported_flags = "-D --dump-raw-trace",
	.idle_flags = "-v --verbose",
	.run = run_timehist,
};

static struct error *run_neither(const struct invocation *call)
{
	if (g_strcmp0(call->arguments[0], "record") == 0)
		return error_usage("record with 'perf sched record PROGRAM'");
	return error_usage("sched needs 'latency' or 'timehist'; for the rest, use 'perf sched'");
}

static bool reads_nothing(const char *const *arguments G_GNUC_UNUSED)
{
	return true;
}

static const struct command command = {
	.name = "sched",
	.summary = "show run-queue delays and context switches",
	.arguments = "latency|timehist",
	.examples = (const char *const[]){ "perf sched record make && fastreport sched latency",
					   "fastreport sched timehist --help", NULL },
	.options = (const struct poptOption[]){ OPTION_GROUP(latency_options, "Of latency:"),
						OPTION_GROUP(timehist_options, "Of timehist:"),
						SYMBOL_OPTIONS, COMMON_OPTIONS, POPT_TABLEEND },
	.actions = (const struct command *const[]){ &latency, &timehist, NULL },
	.skips_default_input = reads_nothing,
	.run = run_neither,
};
REGISTER_COMMAND(command);
