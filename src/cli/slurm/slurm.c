// fastreport slurm: `merge`, spread over a Slurm cluster.
#include <errno.h>

#include "base/files/text_file.h"
#include "cli/invocation/command.h"
#include "cli/invocation/output.h"
#include "cli/process/overwrite.h"
#include "cli/slurm/slurm_jobs.h"
#include "cli/slurm/slurm_stale.h"
#include "load/inputs.h"

#define DEFAULT_FAN_IN 32
#define MESSAGE_PREFIX "fastreport: "
#define WARNING_PREFIX MESSAGE_PREFIX "warning: "

static struct {
	char *output, *folder, *tasks, *fan_in, *merge_options;
	int keeps_going;
} typed;

// Repeats what the tasks said, each text once: their warnings, and the errors of those that failed.
static void relay_messages(const struct invocation *call, const struct plan *plan)
{
	for (unsigned depth = 0; depth < plan->levels->len; depth++) {
		FOR_EACH_TASK (task, plan->levels->pdata[depth]) {
			g_autofree char *path = g_strconcat(task->stem, ".log", NULL);
			g_auto(GStrv) lines = NULL;
			SCOPED(error_destroy)
			struct error *never_ran = text_file_read_lines(path, &lines);
			for (char **line = lines; !never_ran && *line; line++) {
				if (g_str_has_prefix(*line, WARNING_PREFIX))
					warnings_add(call->run->warnings, WARNING_NOTICE, "%s",
						     *line + strlen(WARNING_PREFIX));
				else if (task->is_needed)
					message_print("%s: %s", path, *line);
			}
		}
	}
}

// The last task does the same, but an earlier run may have left nothing for it to do.
static struct error *publish(const struct invocation *call, const char *result)
{
	const struct output_request output = { typed.output, .replaces_only_profiles = true };
	const struct output_file *file;
	g_autoptr(GBytes) contents = NULL;
	struct error *err =
		error_wrap(input_read_whole(result, &contents), "cannot read %s", result)
			?: output_open(call, &output, &file);
	if (err)
		return err;
	output_note_input(result, NULL);
	return output_commit(call, (struct bytes){ g_bytes_get_data(contents, NULL),
						   g_bytes_get_size(contents) });
}

// Jobs of an earlier run that was interrupted may still be at work on the same plan.
static struct error *carry_out(const struct invocation *call, struct plan *plan,
			       const char *const *sbatch_options)
{
	if (g_mkdir_with_parents(plan->folder, 0700) != 0)
		return error_wrap(error_from_errno(errno), "cannot create %s", plan->folder);
	struct error *err = jobs_wait(plan) ?: plan_remove_stale(plan);
	if (!err && plan_review(plan))
		err = jobs_submit(plan, sbatch_options) ?: jobs_wait(plan);
	if (err)
		return err;
	unsigned left = plan_review(plan);
	relay_messages(call, plan);
	if (left)
		return error_format("%u of %u tasks did not finish; their logs are in %s. Run the "
				    "same command again to redo only those",
				    left, plan_task_count(plan), plan->folder);
	return publish(call, plan_root(plan)->result);
}

static struct error *parse_merge_options(char ***ret)
{
	g_autofree char *line = g_strconcat("merge ", typed.keeps_going ? "--keep-going " : "",
					    typed.merge_options, NULL);
	g_autoptr(GError) failure = NULL;
	if (!g_shell_parse_argv(line, NULL, ret, &failure))
		return error_usage("--merge-options: %s", failure->message);
	return NULL;
}

// Found out now, and not after a day in the queue. An output that was also an input would grow
// each time that the command is run again.
static struct error *check_output(const char *path, const GPtrArray *inputs)
{
	if (strcmp(path, "-") == 0)
		return error_usage("a job cannot write to this command's standard output");
	SCOPED(output_file_destroy) struct output_file *file = NULL;
	struct error *err = output_spares_paths(path, inputs) ?: output_spares_recordings(path);
	err = err ?: output_file_open(path, &file);
	return err ?: file->final_path ? NULL : error_usage("%s is not a plain file", path);
}

static struct error *run_slurm(const struct invocation *call)
{
	// Only what followed "--" can start with a dash.
	const char *const *sbatch_options = call->arguments;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	for (; *sbatch_options && (sbatch_options[0][0] != '-' || !sbatch_options[0][1]);
	     sbatch_options++)
		g_strv_builder_add(builder, *sbatch_options);
	g_auto(GStrv) words = g_strv_builder_end(builder);
	if (!words[0] || !typed.output)
		return error_usage("slurm needs files and an output: slurm @list -o all.pb.gz");

	g_autoptr(GPtrArray) inputs = NULL;
	g_auto(GStrv) merge_line = NULL;
	struct error *err = inputs_expand((const char *const *)words, &inputs);
	err = err ?: parse_merge_options(&merge_line);
	if (err)
		return err;
	g_autofree char *default_folder = g_strconcat(typed.output, ".parts", NULL);
	struct plan_options options = {
		.inputs = inputs,
		.output = typed.output,
		.folder = typed.folder ?: default_folder,
		.tasks = MIN(inputs->len, MOST_TASKS),
		.fan_in = DEFAULT_FAN_IN,
		.merge_options = (const char *const *)merge_line + 1,
	};
	SCOPED(plan_destroy) struct plan *plan = NULL;
	err = option_integer("--tasks", typed.tasks, 1, MOST_TASKS, &options.tasks);
	err = err ?: option_integer("--fan-in", typed.fan_in, 2, MOST_TASKS, &options.fan_in);
	err = err ?: check_output(typed.output, inputs);
	err = err ?: plan_create(&options, &plan);
	return err ?: carry_out(call, plan, sbatch_options);
}

static const struct poptOption options[] = {
	{ "output", 'o', POPT_ARG_STRING, &typed.output, 0, "the saved profile to write", "FILE" },
	{ "work-dir", 0, POPT_ARG_STRING, &typed.folder, 0,
	  "where parts and logs are kept (OUTPUT.parts)", "DIR" },
	{ "tasks", 0, POPT_ARG_STRING, &typed.tasks, 0,
	  "most tasks that read inputs (one for each, up to " G_STRINGIFY(MOST_TASKS) ")", "N" },
	{ "fan-in", 0, POPT_ARG_STRING, &typed.fan_in, 0,
	  "most parts that one task merges (" G_STRINGIFY(DEFAULT_FAN_IN) ")", "N" },
	{ "keep-going", 0, POPT_ARG_NONE, &typed.keeps_going, 0,
	  "leave out inputs that cannot be read, with a warning", NULL },
	{ "merge-options", 0, POPT_ARG_STRING, &typed.merge_options, 0,
	  "options of merge, for reading the inputs", "TEXT" },
	POPT_TABLEEND,
};

static const struct command command = {
	.name = "slurm",
	.summary = "merge many recordings on a Slurm cluster",
	.arguments = "FILE... [-- SBATCH_OPTION...]",
	.examples =
		(const char *const[]){
			"fastreport slurm @list -o all.pb.gz -- --partition=short -c 16",
			"fastreport slurm huge.data --tasks 8 -o all.pb.gz",
			"fastreport slurm @list -o all.pb.gz --merge-options '--drop thread'",
			NULL },
	.options = options,
	.skips_default_input = has_arguments,
	.run = run_slurm,
};
REGISTER_COMMAND(command);
