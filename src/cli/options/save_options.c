#include "cli/options/save_options.h"

// As typed. Only popt writes these.
static struct {
	char **kept, **dropped;
} typed;

const struct poptOption save_option_table[] = {
	{ "keep", 0, POPT_ARG_ARGV, &typed.kept, 0, "also save these labels, as cpu or weight",
	  "LABELS" },
	{ "drop", 0, POPT_ARG_ARGV, &typed.dropped, 0,
	  "leave out these: host, file, thread, cgroup, trace", "LABELS" },
	POPT_TABLEEND,
};

// NULL-ended.
static GPtrArray *names_of_labels(void)
{
	GPtrArray *names = g_ptr_array_new();
	for (const struct dimension *row = dimension_table; row->name; row++) {
		bool is_choice =
			row->saving == SAVED_IF_KEPT || row->saving == SAVED_UNLESS_DROPPED;
		const char *name = dimension_group(row);
		if (is_choice && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
			g_ptr_array_add(names, (void *)name);
	}
	g_ptr_array_add(names, NULL);
	return names;
}

static struct error *parse_labels(const char *flag, char **lists, struct dimension_list *ret)
{
	g_autoptr(GPtrArray) all = names_of_labels();
	const char *const *choices = (const char *const *)all->pdata;
	for (ret->count = 0; lists && *lists; lists++) {
		g_auto(GStrv) names = g_strsplit(*lists, ",", 0);
		for (char **name = names; *name; name++) {
			unsigned label;
			struct error *err = option_choice(flag, g_strstrip(*name), choices, &label);
			if (err)
				return err;
			dimension_list_add_group(ret, choices[label]);
		}
	}
	return NULL;
}

struct error *save_options_resolve(struct save_request *request)
{
	struct error *err = parse_labels("--keep", typed.kept, &request->kept);
	err = err ?: parse_labels("--drop", typed.dropped, &request->dropped);
	FOR_EACH_DIMENSION (row, &request->kept)
		if (!err && dimension_list_has(&request->dropped, row))
			err = error_usage("--keep and --drop both name %s", dimension_group(row));
	return err;
}
