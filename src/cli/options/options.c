#include "cli/options/options.h"

#include <errno.h>
#include <unistd.h>

#include "cli/options/config.h"
#include "cli/options/suggest.h"
#include "cli/process/cpus.h"
#include "cli/process/piped_input.h"
#include "unwind/unwinder.h"

#define MOST_SHARDS 1000000

// As typed. Only popt writes these, and only shared_options_resolve() reads them.
static struct {
	char **inputs, *jobs, *split, *shard;
	int timings, strict, keeps_going, ignores_rounds;
	int no_inlines, no_demangling, stitches, stitches_calls, ignores_vmlinux;
	char *max_stack, *demangling;
	char *symfs, *buildid_dir, **debug_dirs, *kallsyms, *vmlinux, *guest_kallsyms,
		*guest_modules;
} typed;

#define JOBS_OPTION                                                                                \
	{                                                                                          \
		"jobs", 0, POPT_ARG_STRING, &typed.jobs, 0, "threads (all usable CPUs)", "N"       \
	}

const struct poptOption jobs_option_table[] = { JOBS_OPTION, POPT_TABLEEND };

const struct poptOption common_option_table[] = {
	{ "input", 'i', POPT_ARG_ARGV, &typed.inputs, 0,
	  "the recording (one that is piped in, or perf.data); - is stdin; views of a profile also "
	  "take saved ones, several, and @LIST",
	  "FILE" },
	JOBS_OPTION,
	{ "split", 0, POPT_ARG_STRING, &typed.split, 0, "how to share out the work (time)",
	  "time|cpu" },
	{ "timings", 0, POPT_ARG_NONE, &typed.timings, 0, "show where the time went", NULL },
	{ "strict", 0, POPT_ARG_NONE, &typed.strict, 0, "fail if the recording is damaged", NULL },
	{ "ignore-rounds", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &typed.ignores_rounds, 0,
	  "hold all records until the end, as some may be far out of order", NULL },
	{ "force", 'f', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, NULL, 0,
	  "accepted for perf's sake: who owns a file never matters", NULL },
	POPT_TABLEEND,
};

const struct poptOption input_option_table[] = {
	{ "shard", 0, POPT_ARG_STRING, &typed.shard, 0,
	  "take only part I of N of the recording or the list", "I/N" },
	{ "keep-going", 0, POPT_ARG_NONE, &typed.keeps_going, 0,
	  "leave out inputs that cannot be read, with a warning", NULL },
	POPT_TABLEEND,
};

const struct poptOption symbol_option_table[] = {
	{ "inline", 0, POPT_ARG_VAL | POPT_ARGFLAG_DOC_HIDDEN, &typed.no_inlines, 0,
	  "show inlined functions (the default)", NULL },
	{ "no-inline", 0, POPT_ARG_VAL, &typed.no_inlines, 1, "leave out inlined functions", NULL },
	{ "max-stack", 0, POPT_ARG_STRING, &typed.max_stack, 0, "most frames of a stack (all)",
	  "N" },
	{ "stitch-lbr", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &typed.stitches_calls, 0,
	  "complete deep LBR stacks from the sample before", NULL },
	{ "stitch", 0, POPT_ARG_NONE, &typed.stitches, 0, "complete cut stacks from other samples",
	  NULL },
	{ "demangle", 0, POPT_ARG_STRING | POPT_ARGFLAG_OPTIONAL, &typed.demangling, 0,
	  "add parameters, or drop templates", "full|short" },
	{ "no-demangle", 0, POPT_ARG_NONE, &typed.no_demangling, 0, "keep names mangled", NULL },
	{ "symfs", 0, POPT_ARG_STRING, &typed.symfs, 0, "look for binaries under this root",
	  "DIR" },
	{ "buildid-dir", 0, POPT_ARG_STRING, &typed.buildid_dir, 0,
	  "perf's build-id cache (~/.debug)", "DIR" },
	{ "debug-dir", 0, POPT_ARG_ARGV, &typed.debug_dirs, 0, "more debug files; may be repeated",
	  "DIR" },
	{ "kallsyms", 0, POPT_ARG_STRING, &typed.kallsyms, 0, "the kernel's symbols", "FILE" },
	{ "vmlinux", 'k', POPT_ARG_STRING, &typed.vmlinux, 0, "the kernel's image", "FILE" },
	{ "ignore-vmlinux", 0, POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &typed.ignores_vmlinux, 0,
	  "do not look for the kernel's image", NULL },
	{ "guestkallsyms", 0, POPT_ARG_STRING, &typed.guest_kallsyms, 0, "a guest kernel's symbols",
	  "FILE" },
	{ "guestmodules", 0, POPT_ARG_STRING, &typed.guest_modules, 0,
	  "a copy of a guest's /proc/modules", "FILE" },
	POPT_TABLEEND,
};

const char *options_close_optional_value(const char *word)
{
	if (strcmp(word, "--data-type") == 0)
		return "--data-type=*";
	return strcmp(word, "--demangle") == 0 ? "--demangle=names" : word;
}

struct error *option_integer(const char *flag, const char *text, uint32_t least, uint32_t most,
			     uint32_t *ret)
{
	guint64 value;
	if (!text)
		return NULL;
	if (!g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL))
		return error_usage("%s needs a whole number from %u to %u, not '%s'", flag, least,
				   most, text);
	*ret = (uint32_t)value;
	return NULL;
}

struct error *option_numbers(const char *flag, const char *text, uint32_t least, uint32_t most,
			     struct range_set *ret)
{
	if (!text)
		return NULL;
	g_auto(GStrv) items = g_strsplit(*text ? text : " ", ",", 0);
	for (char **item = items; *item; item++) {
		char *dash = strchr(*item, '-');
		if (dash)
			*dash = '\0';
		guint64 first, last;
		if (!g_ascii_string_to_unsigned(g_strstrip(*item), 10, least, most, &first, NULL) ||
		    !g_ascii_string_to_unsigned(dash ? g_strstrip(dash + 1) : *item, 10, first,
						most, &last, NULL))
			return error_usage("%s needs numbers from %u to %u, as in 1,4-7, not '%s'",
					   flag, least, most, text);
		range_set_add(ret, first, last);
	}
	range_set_seal(ret);
	return NULL;
}

struct error *option_percent(const char *flag, const char *text, double *ret)
{
	if (!text)
		return NULL;
	char *end;
	double value = g_ascii_strtod(text, &end);
	if (end == text || (*end && strcmp(end, "%") != 0) || !(value >= 0 && value <= 100))
		return error_usage("%s needs a percentage from 0 to 100, not '%s'", flag, text);
	*ret = value;
	return NULL;
}

struct error *option_seconds(const char *flag, const char *text, double least, int most,
			     int64_t *ret)
{
	if (!text)
		return NULL;
	char *end;
	double seconds = g_ascii_strtod(text, &end);
	if (end == text || (*end && strcmp(end, "s") != 0) ||
	    !(seconds >= least && seconds <= most))
		return error_usage("%s needs a number of seconds from %g to %d, not '%s'", flag,
				   least, most, text);
	*ret = (int64_t)(seconds * G_USEC_PER_SEC);
	return NULL;
}

struct error *option_choice(const char *flag, const char *text, const char *const *choices,
			    unsigned *ret)
{
	if (!text)
		return NULL;
	for (unsigned i = 0; choices[i]; i++) {
		if (strcmp(text, choices[i]) == 0) {
			*ret = i;
			return NULL;
		}
	}
	g_autofree char *what = g_strconcat(flag, " value", NULL);
	return suggestion_among(text, what, choices);
}

// A mistyped path would otherwise show only as missing names.
static struct error *check_path(const char *flag, const char *path, bool wants_directory)
{
	if (!path)
		return NULL;
	int cause = access(path, R_OK) == 0 ? 0 : errno;
	if (!cause && g_file_test(path, G_FILE_TEST_IS_DIR) != wants_directory)
		cause = wants_directory ? ENOTDIR : EISDIR;
	return cause ? error_wrap(error_from_errno(cause), "cannot read %s %s", flag, path) : NULL;
}

// perf has to be told how the folder is laid out; we try both ways.
static void drop_layout(char *symfs)
{
	char *comma = symfs ? strrchr(symfs, ',') : NULL;
	if (comma && g_strv_contains((const char *[]){ ",flat", ",hierarchy", NULL }, comma) &&
	    access(symfs, F_OK) != 0)
		*comma = 0;
}

static struct error *resolve_symbols(struct symcache_options *ret)
{
	static const char *const styles[] = {
		[DEMANGLE_NAMES] = "names",
		[DEMANGLE_FULL] = "full",
		[DEMANGLE_SHORT] = "short",
		NULL,
	};
	drop_layout(typed.symfs);
	unsigned style = DEMANGLE_NAMES;
	struct error *err = option_choice("--demangle", typed.demangling, styles, &style);
	err = err ?: check_path("--symfs", typed.symfs, true);
	err = err ?: check_path("--kallsyms", typed.kallsyms, false);
	err = err ?: check_path("--vmlinux", typed.vmlinux, false);
	err = err ?: check_path("--guestkallsyms", typed.guest_kallsyms, false);
	err = err ?: check_path("--guestmodules", typed.guest_modules, false);
	for (char **directory = typed.debug_dirs; directory && *directory; directory++)
		err = err ?: check_path("--debug-dir", *directory, true);
	*ret = (struct symcache_options){
		.inlines = !typed.no_inlines,
		.demangling = typed.no_demangling ? DEMANGLE_NONE : style,
		.symfs = typed.symfs,
		.buildid_dir = typed.buildid_dir ?: config_value("buildid.dir"),
		.debug_dirs = (const char *const *)typed.debug_dirs,
		.kallsyms = typed.kallsyms,
		.vmlinux = typed.vmlinux,
		.ignores_vmlinux = typed.ignores_vmlinux,
		.guest_kallsyms = typed.guest_kallsyms,
	};
	return err;
}

static struct error *parse_shard(const char *text, struct shard *ret)
{
	g_auto(GStrv) numbers = g_strsplit(text ?: "1/1", "/", 0);
	guint64 index, count;
	if (g_strv_length(numbers) != 2 ||
	    !g_ascii_string_to_unsigned(numbers[1], 10, 1, MOST_SHARDS, &count, NULL) ||
	    !g_ascii_string_to_unsigned(numbers[0], 10, 1, count, &index, NULL))
		return error_usage("--shard needs I/N, with I from 1 to N and N up to %d, not '%s'",
				   MOST_SHARDS, text);
	*ret = (struct shard){ .index = (uint32_t)index - 1, .count = (uint32_t)count };
	return NULL;
}

struct error *shared_options_resolve(struct shared_options *ret, struct request *request)
{
	static const char *const default_inputs[] = { DEFAULT_INPUT, NULL };
	*ret = (struct shared_options){
		.input_was_given = typed.inputs != NULL,
		.jobs = typed.jobs ? 0 : MIN(cpus_usable(), POOL_MOST_WORKERS),
		.timings = typed.timings,
		.strict = typed.strict,
	};
	*request = (struct request){
		.inputs = (const char *const *)typed.inputs ?: default_inputs,
		.keeps_going = typed.keeps_going,
		.ignores_rounds = typed.ignores_rounds,
		.max_stack = DEFAULT_MAX_STACK,
		.cuts_saved_stacks = typed.max_stack != NULL,
		.stitches = typed.stitches,
		.stitches_calls = typed.stitches_calls,
		.guest_modules = typed.guest_modules,
	};
	unsigned split = 0;
	struct error *err = option_choice("--split", typed.split,
					  (const char *[]){ "time", "cpu", NULL }, &split);
	request->split_by_cpu = split == 1;
	err = err ?: option_integer("--jobs", typed.jobs, 1, POOL_MOST_WORKERS, &ret->jobs);
	err = err
		      ?: option_integer("--max-stack", typed.max_stack, 0, LARGEST_MAX_STACK,
					&request->max_stack);
	return err ?: resolve_symbols(&request->symbols) ?: parse_shard(typed.shard, &request->shard);
}
