// `fastreport report`: where the time went, by rows and their call graphs.
#include <unistd.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/browse.h"
#include "cli/commands/inspect.h"
#include "cli/options/config.h"
#include "cli/options/listing_options.h"
#include "cli/options/report_options.h"
#include "cli/process/pager.h"
#include "ingest/open_recording.h"
#include "output/inspect/header_text.h"

enum view {
	VIEW_UNSAID,
	VIEW_TEXT,
	VIEW_BROWSER
};

static struct {
	int view, header, header_only, extended_header, stats, dump;
} typed;

static void keep_header(void *preface, const struct recording *recording)
{
	header_text_append(preface, recording, typed.extended_header);
}

// A column that a filter has made the same in every row becomes a line of the preface, even with
// -q.
static void hoist_column(struct report_options *options, const char *name, const char *value,
			 struct buffer *preface)
{
	struct key_list rest = { 0 };
	bool has_other_key = false;
	for (unsigned i = 0; i < options->columns.count; i++) {
		const struct sort_key *key = options->columns.keys[i];
		if (strcmp(key->name, name) == 0)
			continue;
		key_list_add(&rest, key);
		has_other_key |= !sort_key_is_measure(key);
	}
	if (!value || !has_other_key || rest.count == options->columns.count)
		return;
	options->columns = rest;
	buffer_printf(preface, "# %s: ", name);
	text_append_printable(preface, value);
	buffer_append_string(preface, "\n");
}

static void hoist_columns(struct report_options *options, const struct filter *filter,
			  struct buffer *preface)
{
	if (options->outline.is_nested || options->has_own_columns)
		return;
	hoist_column(options, "comm", filter_only_name(filter, FILTER_COMM), preface);
	// The callers of a file or function are elsewhere.
	if (options->query.children)
		return;
	hoist_column(options, "dso", filter_only_name(filter, FILTER_DSO), preface);
	if (!options->query.self_is_inline)
		hoist_column(options, "symbol", filter_only_name(filter, FILTER_SYMBOL), preface);
}

static struct error *show_text(struct session *session)
{
	struct buffer preface = { 0 };
	struct report_options options;
	const struct profile *profile;
	session->on_open = typed.header ? keep_header : NULL;
	session->on_open_context = &preface;
	struct error *err = report_load(session, REPORT_AS_TEXT, &options, &profile);
	session->on_open = NULL;
	if (!err) {
		if (!typed.header && !options.is_quiet)
			buffer_append_string(&preface, "# To see the recording's header, use "
						       "--header or --header-only.\n#\n");
		hoist_columns(&options, session->filters.filter, &preface);
		pager_start("report");
		err = error_wrap(
			write_fully(STDOUT_FILENO, preface.data, preface.size)
				?: report_write(session->run, profile, &options, STDOUT_FILENO),
			"cannot write the report");
	}
	buffer_deinit(&preface);
	return err;
}

static struct error *show_browser(struct session *session)
{
	struct report_options options;
	const struct profile *profile;
	struct error *err = report_load(session, REPORT_IN_BROWSER, &options, &profile);
	if (err)
		return err;
	struct browser_options browser = {
		.query = options.query,
		.columns = options.columns,
		.groups = options.grouping != GROUP_NONE,
		.all_events_together = options.grouping == GROUP_ALL,
		.no_trees = options.graph.shape == GRAPH_NONE,
		.trees = options.graph.tree,
		.least_percent = options.outline.least_percent,
		.search = options.outline.symbol_part,
	};
	return browse_profile(session, profile, &browser);
}

static struct error *show_header(struct session *session)
{
	pager_start("report");
	SCOPED(recording_destroy) struct recording *recording = NULL;
	return session_open_recording(session, session->options->input, &recording)
		       ?: inspect_print_header(recording, typed.extended_header);
}

static struct error *run_report(struct session *session)
{
	if (typed.header_only)
		return show_header(session);
	if (typed.stats)
		return inspect_stats(session);
	if (typed.dump) {
		pager_start("report");
		return inspect_dump(session);
	}
	bool likes_browser =
		typed.view != VIEW_TEXT && !typed.header && !report_options_need_text();
	struct error *err = typed.view == VIEW_UNSAID && likes_browser
				    ? config_boolean("tui.report", &likes_browser)
				    : NULL;
	if (err)
		return err;
	return likes_browser && browser_is_possible() ? show_browser(session) : show_text(session);
}

#define RARE_FLAG(name, letter, field, value, help)                                                \
	{                                                                                          \
		name, letter, POPT_ARG_VAL | POPT_ARGFLAG_DOC_HIDDEN, &typed.field, value, help,   \
			NULL                                                                       \
	}

static const struct poptOption view_option_table[] = {
	{ "stdio", 0, POPT_ARG_VAL, &typed.view, VIEW_TEXT, "text, even on a terminal", NULL },
	RARE_FLAG("tui", 0, view, VIEW_BROWSER, "the browser on a terminal (the default)"),
	RARE_FLAG("header", 0, header, true, "start with the recording's header"),
	RARE_FLAG("header-only", 0, header_only, true, "print only the header"),
	RARE_FLAG("show-info", 'I', extended_header, true,
		  "add the machine's topology to the header"),
	RARE_FLAG("stats", 0, stats, true, "count the records of each type"),
	RARE_FLAG("dump-raw-trace", 'D', dump, true, "print every record"),
	POPT_TABLEEND,
};

static const struct poptOption options[] = {
	ROW_OPTIONS,	 LAYOUT_OPTIONS,  OPTION_GROUP(view_option_table, NULL),
	PROFILE_OPTIONS, LISTING_OPTIONS, POPT_TABLEEND,
};

static const struct command command = {
	.name = "report",
	.summary = "show where the time went, with call graphs",
	.examples =
		(const char *const[]){ "fastreport report --no-children",
				       "fastreport report -s dso,srcline -g none --percent-limit 1",
				       "fastreport report --callers malloc", NULL },
	.options = options,
	.unsupported_flags =
		"-m --modules -T --threads --addr2line --addr2line-style --asm-raw "
		"--branch-history "
		"--demangle-kernel --disable-order --group-sort-idx --gtk --ignore-callees "
		"--ignore-vmlinux --itrace --latency --mem-mode --mmaps --objdump --parallelism "
		"--pretty --raw-trace --samples --show-on-off-events --show-ref-call-graph "
		"--socket-filter --stitch-lbr --switch-off --switch-on --tasks --total-cycles "
		"--unwind-style",
	.run = run_report,
};
REGISTER_COMMAND(command);
