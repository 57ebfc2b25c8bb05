// fastreport export: the profile, for other tools.
#include <unistd.h>

#include "cli/command.h"
#include "cli/load.h"
#include "cli/one_event.h"
#include "cli/options/report_options.h"
#include "cli/process/overwrite.h"
#include "cli/process/pager.h"
#include "cli/save.h"
#include "output/export/firefox.h"
#include "output/export/folded.h"
#include "output/export/json_rows.h"

static struct {
	char *format, *output;
} typed;

// Where the text goes. Called once the profile is loaded, when the progress bar has gone.
static int start_text(const struct session *session)
{
	if (typed.output && strcmp(typed.output, "-") != 0)
		return session->output_file->fd;
	pager_start("export");
	return STDOUT_FILENO;
}

static struct error *finish_text(struct session *session, struct error *writing)
{
	return error_wrap(writing, "cannot write to %s", session->output_file->name)
		       ?: session_commit_output(session, (struct bytes){ 0 });
}

static struct error *export_folded(struct session *session)
{
	const struct profile_request request = {
		.needs = NEEDS_SYMBOLS | NEEDS_STACKS,
		.detail = DETAIL_INLINES,
	};
	const struct profile *profile;
	return load_profile(session, NULL, &request, &profile)
		       ?: finish_text(session, folded_write(session->run->pool, profile,
							    choose_one_event(session, profile),
							    start_text(session)));
}

static struct error *export_pprof(struct session *session)
{
	return save_profile(session, session->options->inputs, SHARDS_EXPECTED);
}

static struct error *export_firefox(struct session *session)
{
	const struct profile_request request = {
		.needs = NEEDS_SYMBOLS | NEEDS_STACKS | NEEDS_THREADS | NEEDS_HOSTS | NEEDS_MOMENTS,
		.detail = DETAIL_ALL,
	};
	const struct profile *profile;
	return load_profile(session, NULL, &request, &profile)
		       ?: finish_text(session, firefox_write(session->run->pool, profile,
							     start_text(session)));
}

static struct error *export_json(struct session *session)
{
	session->uses_kernel_offsets = true; // No other text shows an address.
	struct report_options options;
	const struct profile *profile;
	return report_load(session, REPORT_AS_DATA, &options, &profile)
		       ?: finish_text(session,
				      json_rows_write(session->run->pool, profile, &options.query,
						      &options.outline, start_text(session)));
}

static const struct format {
	const char *name;
	// Loads what the format needs, writes it and commits it.
	struct error *(*export)(struct session *session);
	const struct poptOption *own_options; // May be NULL.
	bool is_binary;
} formats[] = {
	{ "folded", .export = export_folded },
	{ "pprof", .export = export_pprof, .own_options = save_option_table, .is_binary = true },
	{ "firefox", .export = export_firefox },
	{ "json", .export = export_json, .own_options = row_option_table },
};

static struct error *choose_format(const struct format **ret)
{
	const char *names[G_N_ELEMENTS(formats) + 1] = { 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		names[i] = formats[i].name;
	if (!typed.format) {
		g_autofree char *list = g_strjoinv(", ", (char **)names);
		return error_usage("export needs --format, with one of: %s", list);
	}
	unsigned index = 0;
	struct error *err = option_choice("--format", typed.format, names, &index);
	*ret = &formats[index];
	return err;
}

static bool was_given(const struct poptOption *option)
{
	if ((option->argInfo & POPT_ARG_MASK) == POPT_ARG_VAL)
		return *(int *)option->arg == option->val;
	return (option->argInfo & POPT_ARG_MASK) == POPT_ARG_NONE ? *(int *)option->arg
								  : *(void **)option->arg != NULL;
}

static struct error *refuse_foreign_options(const struct format *chosen)
{
	for (const struct format *other = formats; other < formats + G_N_ELEMENTS(formats);
	     other++) {
		const struct poptOption *option = other == chosen ? NULL : other->own_options;
		for (; option && option->longName; option++) {
			if (was_given(option))
				return error_usage("--%s is only for --format %s", option->longName,
						   other->name);
		}
	}
	return NULL;
}

static struct error *run_export(struct session *session)
{
	const struct format *format = formats;
	const char *output = typed.output ?: "-";
	session->output = output;
	struct error *err = choose_format(&format);
	err = err ?: refuse_foreign_options(format);
	err = err ?: output_spares_inputs(output, session->options->inputs);
	err = err ?: session_open_output(session, output);
	if (err)
		return err;
	if (format->is_binary && isatty(session->output_file->fd))
		return error_usage("%s is a binary format; name a file with -o", format->name);
	return format->export(session);
}

static const struct poptOption options[] = {
	{ "format", 0, POPT_ARG_STRING, &typed.format, 0, "what to write",
	  "folded|pprof|firefox|json" },
	{ "output", 'o', POPT_ARG_STRING, &typed.output, 0,
	  "where to write (default: standard output)", "FILE" },
	OPTION_GROUP(row_option_table, "Rows of json:"),
	OPTION_GROUP(save_option_table, "Labels of pprof:"),
	PROFILE_OPTIONS,
	POPT_TABLEEND,
};

static const struct command command = {
	.name = "export",
	.summary = "write the profile for other tools",
	.examples =
		(const char *const[]){
			"fastreport export --format folded | flamegraph.pl > profile.svg",
			"fastreport export --format pprof -o profile.pb.gz",
			"fastreport export --format firefox -o profile.json", NULL },
	.options = options,
	.run = run_export,
};
REGISTER_COMMAND(command);
