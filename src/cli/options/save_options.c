#include "cli/options/save_options.h"

static const struct {
	const char *name;
	unsigned need;
} labels[] = {
	{ "host", NEEDS_HOSTS },     { "file", NEEDS_FILES },	{ "thread", NEEDS_THREADS },
	{ "cgroup", NEEDS_CGROUPS }, { "trace", NEEDS_TRACES }, { "cpu", NEEDS_CPUS },
};

// As typed. Only popt writes these.
static struct {
	char **kept, **dropped;
} typed;

const struct poptOption save_option_table[] = {
	{ "keep", 0, POPT_ARG_ARGV, &typed.kept, 0, "also save these labels: cpu", "LABELS" },
	{ "drop", 0, POPT_ARG_ARGV, &typed.dropped, 0,
	  "leave out these: host, file, thread, cgroup, trace", "LABELS" },
	POPT_TABLEEND,
};

static struct error *parse_labels(const char *flag, char **lists, unsigned *ret)
{
	const char *choices[G_N_ELEMENTS(labels) + 1] = { 0 };
	for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
		choices[i] = labels[i].name;
	for (*ret = 0; lists && *lists; lists++) {
		g_auto(GStrv) names = g_strsplit(*lists, ",", 0);
		for (char **name = names; *name; name++) {
			unsigned label;
			struct error *err = option_choice(flag, g_strstrip(*name), choices, &label);
			if (err)
				return err;
			*ret |= labels[label].need;
		}
	}
	return NULL;
}

struct error *save_options_resolve(struct save_request *request)
{
	struct error *err = parse_labels("--keep", typed.kept, &request->kept);
	err = err ?: parse_labels("--drop", typed.dropped, &request->dropped);
	for (size_t i = 0; !err && i < G_N_ELEMENTS(labels); i++)
		if (request->kept & request->dropped & labels[i].need)
			err = error_usage("--keep and --drop both name %s", labels[i].name);
	return err;
}
