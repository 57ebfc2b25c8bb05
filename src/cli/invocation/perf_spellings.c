#include "cli/invocation/perf_spellings.h"

static const struct {
	const char *name, *other_name;
} aliases[] = {
	{ "show-cpu-utilization", "showcpuutilization" },
};

static const char *negated(const char *name)
{
	g_autofree char *text = g_strconcat("no-", name, NULL);
	return g_intern_string(text);
}

static bool has_option(const GPtrArray *options, const char *name)
{
	for (unsigned i = 0; i < options->len; i++)
		if (g_strcmp0(((const struct poptOption *)options->pdata[i])->longName, name) == 0)
			return true;
	return false;
}

// It sets a variable that is 0 without it.
static bool turns_on(const struct poptOption *option)
{
	unsigned kind = option->argInfo & POPT_ARG_MASK;
	return option->arg && option->longName && !g_str_has_prefix(option->longName, "no-") &&
	       (kind == POPT_ARG_NONE || (kind == POPT_ARG_VAL && option->val));
}

static void add_own(GArray *table, const GPtrArray *options, const struct poptOption *option)
{
	for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++) {
		struct poptOption row = *option;
		row.longName = aliases[i].other_name;
		if (g_strcmp0(option->longName, aliases[i].name) == 0)
			g_array_append_val(table, row);
	}
	if (!turns_on(option) || has_option(options, negated(option->longName)))
		return;
	struct poptOption row = { negated(option->longName), .argInfo = POPT_ARG_VAL,
				  .arg = option->arg };
	g_array_append_val(table, row);
}

static void add_idle(GArray *table, char *flag)
{
	struct poptOption row = { .argInfo = POPT_ARG_NONE };
	if (g_str_has_suffix(flag, "=")) {
		flag[strlen(flag) - 1] = 0;
		row.argInfo = POPT_ARG_STRING;
	}
	if (flag[1] == '-')
		row.longName = g_intern_string(flag + 2);
	else
		row.shortName = flag[1];
	g_array_append_val(table, row);
}

struct poptOption *perf_spellings(const struct command *command)
{
	GArray *table = g_array_new(true, false, sizeof(struct poptOption));
	g_autoptr(GPtrArray) options = options_list(command->options);
	for (unsigned i = 0; i < options->len; i++)
		add_own(table, options, options->pdata[i]);
	g_auto(GStrv) idle = g_strsplit(command->idle_flags ?: "", " ", 0);
	for (char **flag = idle; *flag; flag++)
		add_idle(table, *flag);
	g_auto(GStrv) unsupported = g_strsplit(command->unsupported_flags ?: "", " ", 0);
	for (char **flag = unsupported; *flag; flag++) {
		if (!g_str_has_prefix(*flag, "--") || g_str_has_prefix(*flag, "--no-"))
			continue;
		struct poptOption row = { .longName = negated(*flag + 2) };
		g_array_append_val(table, row);
	}
	return (struct poptOption *)g_array_free(table, false);
}
