#include "cli/options/runs_options.h"

#include "base/vector.h"
#include "load/inputs.h"

// Beyond these, a cost's square would leave the range of a double.
#define LEAST_WORK 1e-30
#define MOST_WORK 1e30

struct typed_run {
	enum build build;
	char *word;
	unsigned arguments_before;
};

// Filled while the command line is parsed, and kept until the program ends.
static VECTOR(struct typed_run) typed_runs;
static GString *typed_work;

static void on_option(poptContext parser, G_GNUC_UNUSED enum poptCallbackReason reason,
		      const struct poptOption *option, const char *value,
		      G_GNUC_UNUSED const void *data)
{
	if (strcmp(option->longName, "per") == 0) {
		typed_work = typed_work ?: g_string_new(NULL);
		g_string_append_printf(typed_work, " %s", value);
		return;
	}
	const char **arguments = poptGetArgs(parser);
	*VECTOR_PUSH(&typed_runs) = (struct typed_run){
		strcmp(option->longName, "base") == 0 ? BUILD_BASE : BUILD_NEW,
		g_strdup(value),
		arguments ? g_strv_length((char **)arguments) : 0,
	};
}

const struct poptOption runs_options[] = {
	{ NULL, 0, POPT_ARG_CALLBACK, on_option, 0, NULL, NULL },
	{ "base", 0, POPT_ARG_STRING, NULL, 0, "compare costs: runs before the change, or @LIST",
	  "FILE..." },
	{ "new", 0, POPT_ARG_STRING, NULL, 0, "and those after it", "FILE..." },
	{ "per", 0, POPT_ARG_STRING, NULL, 0, "the work done: once, or for each side or run", "N" },
	POPT_TABLEEND,
};

bool runs_were_given(void)
{
	return typed_runs.count || typed_work;
}

// In the order of the command line.
struct named_runs {
	GPtrArray *paths;
	GArray *builds; // Of enum build.
};

static struct error *list_runs(const char *const *arguments, struct named_runs *ret)
{
	if (arguments[0] && (!typed_runs.count || typed_runs.items[0].arguments_before))
		return error_usage(
			"is '%s' a run of the base or a new one? Put it after --base or --new",
			arguments[0]);
	struct error *err = NULL;
	for (size_t i = 0; !err && i < typed_runs.count; i++) {
		const struct typed_run *typed = &typed_runs.items[i];
		unsigned end = i + 1 < typed_runs.count ? typed[1].arguments_before : UINT_MAX;
		err = inputs_append(typed->word, ret->paths);
		for (unsigned at = typed->arguments_before; !err && at < end && arguments[at]; at++)
			err = inputs_append(arguments[at], ret->paths);
		while (ret->builds->len < ret->paths->len)
			g_array_append_val(ret->builds, typed->build);
	}
	return err;
}

static struct error *parse_work(const struct named_runs *named, double *ret)
{
	// Not at commas, or "1,200" would be two numbers.
	g_auto(GStrv) words = g_regex_split_simple(
		"\\s+", typed_work ? g_strstrip(typed_work->str) : "1", G_REGEX_RAW, 0);
	unsigned count = g_strv_length(words), runs = named->paths->len;
	if (count != 1 && count != BUILD_COUNT && count != runs)
		return error_usage("--per has %u numbers for %u runs; give one for all, one for "
				   "each side, or one for each run",
				   count, runs);
	const enum build *builds = (const enum build *)named->builds->data;
	for (unsigned run = 0; run < runs; run++) {
		char *end,
			*word = words[count == runs ? run : count > 1 && builds[run] != builds[0]];
		ret[run] = g_ascii_strtod(word, &end);
		if (*end || !(ret[run] >= LEAST_WORK && ret[run] <= MOST_WORK))
			return error_usage("--per needs positive numbers, not '%s'", word);
	}
	return NULL;
}

struct error *runs_options_resolve(struct loader *loader, const char *const *arguments,
				   struct runs_request *ret)
{
	g_autoptr(GArray) builds = g_array_new(FALSE, FALSE, sizeof(enum build));
	struct named_runs named = { g_ptr_array_new_with_free_func(g_free), builds };
	loader_keep(loader, named.paths, (GDestroyNotify)g_ptr_array_unref);
	struct error *err = list_runs(arguments, &named);
	if (err)
		return err;
	unsigned count = named.paths->len, placed = 0;
	double *work_as_named = loader_keep(loader, g_new0(double, count), g_free);
	double *work = loader_keep(loader, g_new(double, count), g_free);
	const char **paths = loader_keep(loader, g_new0(const char *, count + 1), g_free);
	*ret = (struct runs_request){ paths, .runs.work = work, .knows_work = typed_work != NULL };
	err = parse_work(&named, work_as_named);
	for (enum build build = 0; !err && build < BUILD_COUNT; build++) {
		for (unsigned run = 0; run < count; run++) {
			if (g_array_index(builds, enum build, run) != build)
				continue;
			paths[placed] = named.paths->pdata[run];
			work[placed++] = work_as_named[run];
			ret->runs.count[build]++;
		}
		if (!ret->runs.count[build])
			err = error_usage("costs are compared between runs: name some with --base, "
					  "and some with --new");
	}
	return err;
}
