// fastreport merge: many recordings and saved profiles into one saved profile.
#include <unistd.h>

#include "base/files/consulted_files.h"
#include "cli/command.h"
#include "cli/process/overwrite.h"
#include "cli/save.h"

static struct {
	char *output, *consulted_list;
	int is_partial;
} typed;

static struct error *write_consulted_list(const char *path)
{
	g_autofree char *text = consulted_files_end();
	g_autoptr(GError) failure = NULL;
	g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &failure);
	return failure ? error_format("%s", failure->message) : NULL;
}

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
	if (typed.consulted_list)
		consulted_files_start();
	err = save_profile(session, (const char *const *)inputs,
			   typed.is_partial ? SHARDS_OPTIONAL : SHARDS_REQUIRED);
	return err ?: typed.consulted_list ? write_consulted_list(typed.consulted_list) : NULL;
}

static const struct poptOption options[] = {
	{ "output", 'o', POPT_ARG_STRING, &typed.output, 0, "the saved profile to write", "FILE" },
	{ "partial", 0, POPT_ARG_NONE, &typed.is_partial, 0,
	  "let shards be missing, as a later merge will add them", NULL },
	{ "list-consulted", 0, POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &typed.consulted_list, 0,
	  "for slurm's tasks: list the files that were looked for", "FILE" },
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
