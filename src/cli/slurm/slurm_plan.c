#include "cli/slurm/slurm_plan.h"

#include <errno.h>
#include <stdint.h>
#include <sys/stat.h>

#include "cli/options/config.h"

#define NAME_LENGTH 24 // In hex digits.

struct planner {
	const struct plan_options *options;
	struct plan *plan;
	char *program, *directory; // Ours, as the tasks are to find them.
	char *settings;
};

static void append_word(GString *line, const char *word)
{
	g_autofree char *quoted = g_shell_quote(word);
	g_string_append_printf(line, " %s", quoted);
}

// `state` is what the result depends on besides the arguments.
static void add_task(const struct planner *planner, GArray *level, const char *arguments,
		     const char *state)
{
	g_autofree char *all =
		g_strjoin("\n", FASTREPORT_VERSION, planner->directory, arguments, state, NULL);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
	struct task task = {
		.stem = g_strdup_printf("%s/%.*s", planner->plan->folder, NAME_LENGTH, hash),
	};
	task.result = g_strconcat(task.stem, ".pb.gz", NULL);
	g_autofree char *stem = g_shell_quote(task.stem);
	g_autofree char *directory = g_shell_quote(planner->directory);
	g_autofree char *program = g_shell_quote(planner->program);
	task.script = g_strdup_printf("set -e\ncd %s\nstem=%s\n(umask 077; : >>\"$stem.log\")\n"
				      "[ -e \"$stem.pb.gz\" ] ||\n"
				      "%s merge%s -o \"$stem.pb.gz\" 2>\"$stem.log\"\n",
				      directory, stem, program, arguments);
	g_array_append_val(level, task);
}

static void clear_task(void *data)
{
	struct task *task = data;
	g_free(task->stem);
	g_free(task->result);
	g_free(task->script);
}

static GArray *add_level(struct plan *plan)
{
	GArray *level = g_array_new(FALSE, FALSE, sizeof(struct task));
	g_array_set_clear_func(level, clear_task);
	g_ptr_array_add(plan->levels, level);
	return level;
}

// Returns an errno.
static int describe_file(const char *path, GString *state)
{
	struct stat status = { 0 };
	int error = stat(path, &status) == 0 ? 0 : errno;
	g_string_append_printf(state, "%o %jd %jd.%ld\n", status.st_mode, (intmax_t)status.st_size,
			       (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
	return error;
}

static struct error *describe_input(const struct plan_options *options, const char *path,
				    GString *state)
{
	if (strcmp(path, "-") == 0)
		return error_usage("a job cannot read this command's standard input");
	int error = describe_file(path, state);
	if (error && !g_strv_contains(options->merge_options, "--keep-going"))
		return error_wrap(error_from_errno(error), "cannot read %s", path);
	return NULL;
}

// What a result depends on beside the arguments and the inputs: the program's build, the places in
// which it looks, and the lists that filters name.
static char *describe_settings(const char *program, const char *const *merge_options)
{
	GString *state = g_string_new(NULL);
	g_string_printf(state, "%s\n%s\n%s\n", g_getenv("HOME") ?: "",
			g_getenv("DEBUGINFOD_URLS") ?: "", config_value("buildid.dir") ?: "");
	describe_file(program, state);
	for (const char *const *word = merge_options; *word; word++) {
		g_auto(GStrv) pieces = g_strsplit(*word, "file://", 0);
		for (size_t i = 1; pieces[0] && pieces[i]; i++) {
			*strchrnul(pieces[i], ',') = 0;
			describe_file(pieces[i], state);
		}
	}
	return g_string_free(state, FALSE);
}

// The tasks for the inputs from `first` to before `end`.
static struct error *add_readers(const struct planner *planner, GArray *level, size_t first,
				 size_t end, uint32_t shards)
{
	const struct plan_options *options = planner->options;
	const char *const *paths = (const char *const *)options->inputs->pdata;
	g_autoptr(GString) arguments = g_string_new(" --partial --list-consulted \"$stem.files\"");
	g_autoptr(GString) state = g_string_new(planner->settings);
	for (const char *const *word = options->merge_options; *word; word++)
		append_word(arguments, *word);
	for (size_t i = first; i < end; i++) {
		struct error *err = describe_input(options, paths[i], state);
		if (err)
			return err;
		g_string_append(arguments, " -i");
		append_word(arguments, paths[i]);
	}
	for (uint32_t shard = 1; shard <= shards; shard++) {
		g_autofree char *line =
			g_strdup_printf("%s --shard %u/%u", arguments->str, shard, shards);
		add_task(planner, level, line, state->str);
	}
	return NULL;
}

// Tasks beyond one for each input go into cutting them up.
static struct error *add_first_level(const struct planner *planner)
{
	GArray *level = add_level(planner->plan);
	size_t count = planner->options->inputs->len, groups = MIN(count, planner->options->tasks);
	struct error *err = NULL;
	for (size_t i = 0; !err && i < groups; i++)
		err = add_readers(planner, level, i * count / groups, (i + 1) * count / groups,
				  (uint32_t)(planner->options->tasks / groups));
	return err;
}

// Labels that are not saved by default have to be asked for at every level.
static void append_kept_labels(const struct plan_options *options, GString *arguments)
{
	for (const char *const *word = options->merge_options; *word; word++) {
		if (g_str_has_prefix(*word, "--keep=") || strcmp(*word, "--keep") == 0 ||
		    (word > options->merge_options && strcmp(word[-1], "--keep") == 0))
			append_word(arguments, *word);
	}
}

static GArray *add_merges(const struct planner *planner, const GArray *below)
{
	GArray *level = add_level(planner->plan);
	uint32_t fan_in = planner->options->fan_in;
	for (unsigned first = 0; first < below->len; first += fan_in) {
		g_autoptr(GString) arguments =
			g_string_new(below->len > fan_in ? " --partial" : "");
		append_kept_labels(planner->options, arguments);
		for (unsigned i = first; i < MIN(first + fan_in, below->len); i++)
			append_word(arguments, g_array_index(below, struct task, i).result);
		add_task(planner, level, arguments->str, "");
	}
	return level;
}

// Through `merge`, which replaces a file with more care than cp and mv would.
static void add_publishing(const struct planner *planner, struct task *root)
{
	GString *script = g_string_new(root->script);
	append_word(script, planner->program);
	g_string_append(script, " merge \"$stem.pb.gz\"");
	append_kept_labels(planner->options, script);
	g_string_append(script, " -o");
	append_word(script, planner->options->output);
	g_string_append(script, " 2>>\"$stem.log\"\n");
	g_free(root->script);
	root->script = g_string_free(script, FALSE);
}

struct error *plan_create(const struct plan_options *options, struct plan **ret)
{
	g_autoptr(GError) failure = NULL;
	g_autofree char *program = g_file_read_link("/proc/self/exe", &failure);
	if (!program)
		return error_format("%s", failure->message);
	g_autofree char *directory = g_get_current_dir();
	SCOPED(plan_destroy) struct plan *plan = g_new(struct plan, 1);
	*plan = (struct plan){
		.folder = g_canonicalize_filename(options->folder, directory),
		.levels = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
		.fan_in = options->fan_in,
	};
	g_autofree char *settings = describe_settings(program, options->merge_options);
	const struct planner planner = { options, plan, program, directory, settings };
	struct error *err = add_first_level(&planner);
	if (err)
		return err;
	const GArray *level = plan->levels->pdata[0];
	do
		level = add_merges(&planner, level);
	while (level->len > 1);
	add_publishing(&planner, plan_root(plan));
	*ret = TAKE(plan);
	return NULL;
}

void plan_destroy(struct plan *plan)
{
	g_ptr_array_unref(plan->levels);
	g_free(plan->folder);
	g_free(plan);
}

// One listing spares a shared file system a thousand questions, and refreshes NFS's cache.
static GHashTable *list_folder(const char *folder)
{
	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	for (const char *name; listing && (name = g_dir_read_name(listing));)
		g_hash_table_add(paths, g_strconcat(folder, "/", name, NULL));
	return paths;
}

unsigned plan_review(struct plan *plan)
{
	g_autoptr(GHashTable) present = list_folder(plan->folder);
	const GArray *above = NULL;
	unsigned needed = 0;
	for (unsigned depth = plan->levels->len; depth-- > 0;) {
		GArray *level = plan->levels->pdata[depth];
		for (unsigned i = 0; i < level->len; i++) {
			struct task *task = &g_array_index(level, struct task, i);
			task->is_needed =
				!g_hash_table_contains(present, task->result) &&
				(!above ||
				 g_array_index(above, struct task, i / plan->fan_in).is_needed);
			needed += task->is_needed;
		}
		above = level;
	}
	return needed;
}

unsigned plan_task_count(const struct plan *plan)
{
	unsigned count = 0;
	for (unsigned depth = 0; depth < plan->levels->len; depth++)
		count += ((GArray *)plan->levels->pdata[depth])->len;
	return count;
}
