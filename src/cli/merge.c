// fastreport merge: many recordings and saved profiles into one saved profile.
#include <unistd.h>

#include "cli/command.h"
#include "cli/overwrite.h"
#include "cli/save.h"

static struct {
	char *output;
	int is_partial;
} typed;

static struct error *run_merge(struct session *session)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_addv(builder, (const char **)session->arguments);
	if (session->options->input_was_given || session->options->input_is_piped)
		g_strv_builder_addv(builder, (const char **)session->options->inputs);
	g_auto(GStrv) inputs = g_strv_builder_end(builder);
	if (!inputs[0] || !typed.output)
		return error_usage("merge needs files and an output: merge FILE... -o all.pb.gz");

	struct error *err = output_spares_recordings(typed.output);
	err = err ?: session_open_output(session, typed.output);
	if (err)
		return err;
	if (isatty(session->output_file->fd))
		return error_usage("a saved profile is binary; name a file with -o");
	return save_profile(session, (const char *const *)inputs,
			    typed.is_partial ? SHARDS_OPTIONAL : SHARDS_REQUIRED);
}

static const struct poptOption options[] = {
	{ "output", 'o', POPT_ARG_STRING, &typed.output, 0, "the saved profile to write", "FILE" },
	{ "partial", 0, POPT_ARG_NONE, &typed.is_partial, 0,
	  "let shards be missing, as a later merge will add them", NULL },
	OPTION_GROUP(save_option_table, NULL),
	PROFILE_OPTIONS,
	POPT_TABLEEND,
};

static const struct command command = {
	.name = "merge",
	.summary = "add up recordings and saved profiles",
	.arguments = "FILE...",
	.examples = (const char *const[]){ "fastreport merge host*.data -o all.pb.gz",
					   "fastreport merge @list --shard 2/8 -o part2.pb.gz",
					   "fastreport merge part*.pb.gz -o all.pb.gz", NULL },
	.options = options,
	.skips_default_input = has_arguments,
	.run = run_merge,
};
REGISTER_COMMAND(command);
