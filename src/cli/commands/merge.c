// fastreport merge: many recordings and saved profiles into one saved profile.
#include "base/files/consulted_files.h"
#include "cli/invocation/command.h"
#include "cli/invocation/output.h"
#include "cli/options/save_options.h"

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

static struct error *run_merge(const struct invocation *call)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_addv(builder, (const char **)call->arguments);
	if (call->options->input_was_given || call->options->input_is_piped)
		g_strv_builder_addv(builder, (const char **)call->request->inputs);
	g_auto(GStrv) inputs = g_strv_builder_end(builder);
	if (!inputs[0] || !typed.output)
		return error_usage("merge needs files and an output: merge FILE... -o all.pb.gz");

	const struct output_request output = { typed.output, .replaces_only_profiles = true,
					       .terminal_refusal = "a saved profile is binary" };
	const struct output_file *file;
	struct error *err = output_open(call, &output, &file);
	if (err)
		return err;
	if (typed.consulted_list)
		consulted_files_start();
	struct save_request request = { (const char *const *)inputs,
					typed.is_partial ? SHARDS_OPTIONAL : SHARDS_REQUIRED,
					.output_name = file->name };
	struct buffer packed = { 0 };
	err = save_options_resolve(&request) ?: save_profile(call->loader, &request, &packed);
	err = output_commit_buffer(call, err, &packed);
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
