#include "cli/slurm/slurm_jobs.h"

#include <unistd.h>

#include "base/files/text_file.h"
#include "cli/process/message.h"

#define JOBS_FILE "jobs"
#define FIRST_PAUSE_SECONDS 0.25
#define LONGEST_PAUSE_SECONDS 15.0
// A busy controller may not answer for a while.
#define MOST_FAILED_POLLS 5

// Gives its standard output, if `ret` is not NULL. Its messages pass through.
static struct error *run_program(const char *const *argv, char **ret)
{
	g_autoptr(GError) failure = NULL;
	int status;
	if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, ret, NULL,
			  &status, &failure))
		return error_format("cannot run %s: %s", argv[0], failure->message);
	return status ? error_format("%s failed", argv[0]) : NULL;
}

static struct error *write_text(const char *path, const char *text)
{
	g_autoptr(GError) failure = NULL;
	g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &failure);
	return failure ? error_format("%s", failure->message) : NULL;
}

static struct error *write_task(const struct task *task, char **ret)
{
	*ret = g_strconcat(task->stem, ".sh", NULL);
	return write_text(*ret, task->script);
}

// The tasks' scripts are files of their own, as Slurm limits the size of the one that it copies.
static struct error *write_array(GArray *level, const char *path, unsigned *count)
{
	g_autoptr(GString) array = g_string_new("#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n");
	FOR_EACH_TASK (task, level) {
		if (!task->is_needed)
			continue;
		g_autofree char *script = NULL;
		g_autofree char *old_log = g_strconcat(task->stem, ".log", NULL);
		unlink(old_log);
		struct error *err = write_task(task, &script);
		if (err)
			return err;
		g_autofree char *quoted = g_shell_quote(script);
		g_string_append_printf(array, "%u) exec /bin/sh %s ;;\n", (*count)++, quoted);
	}
	g_string_append(array, "esac\n");
	return write_text(path, array->str);
}

struct submission {
	const struct plan *plan;
	const char *const *sbatch_options;
	GPtrArray *ids;
};

// The value, if `word` starts sbatch's option --array in any of its spellings.
static const char *array_value(const char *const *word)
{
	if (g_str_has_prefix(*word, "-a"))
		return (*word)[2] ? *word + 2 : word[1];
	size_t length = strcspn(*word, "=");
	if (length < strlen("--ar") || strncmp(*word, "--array", length) != 0)
		return NULL;
	return (*word)[length] ? *word + length + 1 : word[1];
}

// The indexes are ours, but the user may limit how many tasks run at once: "%4", or "".
static const char *array_throttle(const char *const *sbatch_options)
{
	const char *value = g_getenv("SBATCH_ARRAY_INX") ?: "";
	for (const char *const *word = sbatch_options; *word; word++)
		value = array_value(word) ?: value;
	return strchrnul(value, '%');
}

// Of two equal options the later wins: the user's replace our defaults, but not what we rely on. So
// a dependency of the user's holds for the first array, and ours for those that wait for it.
static GStrv sbatch_line(const struct submission *submission, const char *script, unsigned count)
{
	g_autoptr(GStrvBuilder) line = g_strv_builder_new();
	g_autofree char *array = g_strdup_printf("--array=0-%u%s", count - 1,
						 array_throttle(submission->sbatch_options));
	g_strv_builder_add_many(line, "sbatch", "--job-name=fastreport", "--chdir",
				submission->plan->folder, NULL);
	g_strv_builder_addv(line, (const char **)submission->sbatch_options);
	g_strv_builder_add_many(line, "--parsable", "--kill-on-invalid-dep=yes", array, NULL);
	if (submission->ids->len) {
		g_autofree char *after = g_strconcat(
			"--dependency=afterok:", submission->ids->pdata[submission->ids->len - 1],
			NULL);
		g_strv_builder_add(line, after);
	}
	g_strv_builder_add(line, script);
	return g_strv_builder_end(line);
}

static struct error *note_ids(const struct submission *submission)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (unsigned i = 0; i < submission->ids->len; i++)
		g_string_append_printf(text, "%s\n", (const char *)submission->ids->pdata[i]);
	g_autofree char *path = g_build_filename(submission->plan->folder, JOBS_FILE, NULL);
	return write_text(path, text->str);
}

static struct error *submit_level(struct submission *submission, unsigned depth)
{
	g_autofree char *script = g_strdup_printf("%s/level%u.sh", submission->plan->folder, depth);
	unsigned count = 0;
	struct error *err = write_array(submission->plan->levels->pdata[depth], script, &count);
	if (err || !count)
		return err;
	g_auto(GStrv) line = sbatch_line(submission, script, count);
	g_autofree char *answer = NULL;
	err = run_program((const char *const *)line, &answer);
	if (err)
		return err;
	char *id = g_strndup(answer, strspn(answer, "0123456789"));
	g_ptr_array_add(submission->ids, id);
	if (!*id)
		return error_format("sbatch gave no job id");
	message_print("job %s: %u %s to %s", id, count, count == 1 ? "task" : "tasks",
		      depth ? "merge" : "read the inputs");
	return note_ids(submission);
}

struct error *jobs_submit(const struct plan *plan, const char *const *sbatch_options)
{
	g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
	struct submission submission = { plan, sbatch_options, ids };
	struct error *err = NULL;
	for (unsigned depth = 0; !err && depth < plan->levels->len; depth++)
		err = submit_level(&submission, depth);
	for (unsigned i = 0; err && i < ids->len; i++) {
		const char *const cancel[] = { "scancel", ids->pdata[i], NULL };
		SCOPED(error_destroy)
		struct error *ignored G_GNUC_UNUSED = *cancel[1] ? run_program(cancel, NULL) : NULL;
	}
	return err;
}

// Asks for all of the user's jobs, as squeue fails for an id that it has forgotten.
static struct error *any_is_queued(char **ids, bool *ret)
{
	g_autofree char *user = g_strdup_printf("--user=%u", getuid());
	g_autofree char *answer = NULL;
	struct error *err = run_program(
		(const char *[]){ "squeue", "--noheader", "--all", "--format=%F", user, NULL },
		&answer);
	if (err)
		return err;
	g_auto(GStrv) queued = g_strsplit_set(answer, " \n", 0);
	for (*ret = false; *ids; ids++)
		*ret |= g_strv_contains((const char *const *)queued, *ids);
	return NULL;
}

// They would hide jobs from us, which would then seem to have failed.
static void forget_squeue_settings(void)
{
	g_auto(GStrv) names = g_listenv();
	for (char **name = names; *name; name++)
		if (g_str_has_prefix(*name, "SQUEUE_"))
			g_unsetenv(*name);
}

static struct error *poll_until_gone(struct plan *plan, char **ids)
{
	unsigned total = plan_task_count(plan), shown = UINT_MAX, failures = 0;
	for (double pause = FIRST_PAUSE_SECONDS;; pause = MIN(pause * 1.1, LONGEST_PAUSE_SECONDS)) {
		bool is_queued = true;
		SCOPED(error_destroy) struct error *err = any_is_queued(ids, &is_queued);
		failures = err ? failures + 1 : 0;
		if (failures == MOST_FAILED_POLLS)
			return error_wrap(TAKE(err),
					  "the jobs go on; run this again to wait for them");
		unsigned done = total - plan_review(plan);
		if (done != shown)
			message_print("%u of %u tasks done", shown = done, total);
		if (!is_queued)
			return NULL;
		g_usleep((gulong)(pause * (1 << failures) * G_USEC_PER_SEC));
	}
}

struct error *jobs_wait(struct plan *plan)
{
	g_autofree char *path = g_build_filename(plan->folder, JOBS_FILE, NULL);
	if (access(path, F_OK) != 0)
		return NULL;
	forget_squeue_settings();
	g_auto(GStrv) ids = NULL;
	struct error *err = text_file_read_lines(path, &ids) ?: poll_until_gone(plan, ids);
	if (!err)
		unlink(path);
	return err;
}
