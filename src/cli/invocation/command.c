#include "cli/invocation/command.h"

#include <unistd.h>

#include "cli/options/suggest.h"

extern const struct command *const first_command[] __asm__("__start_commands");
extern const struct command *const end_of_commands[] __asm__("__stop_commands");

static const char perfs_other_commands[] =
	"archive bench buildid-cache c2c config daemon data ftrace iostat kallsyms kmem kvm "
	"kwork list lock mem probe stat timechart";

static int compare_names(const void *a, const void *b)
{
	const struct command *const *left = a, *const *right = b;
	return strcmp((*left)->name, (*right)->name);
}

GPtrArray *commands_list(void)
{
	GPtrArray *commands = g_ptr_array_new();
	for (const struct command *const *at = first_command; at != end_of_commands; at++)
		g_ptr_array_add(commands, (void *)*at);
	g_ptr_array_sort(commands, compare_names);
	return commands;
}

struct error *command_find(const char *name, const struct command **ret)
{
	g_autoptr(GPtrArray) commands = commands_list();
	struct suggestion suggestion = { .typed = name };
	for (unsigned i = 0; i < commands->len; i++) {
		*ret = commands->pdata[i];
		if (strcmp((*ret)->name, name) == 0)
			return NULL;
		suggestion_consider(&suggestion, (*ret)->name);
	}
	g_auto(GStrv) others = g_strsplit(perfs_other_commands, " ", 0);
	if (g_strv_contains((const char *const *)others, name))
		return error_usage("perf's subcommand '%s' is not supported; use 'perf %s'", name,
				   name);
	if (access(name, F_OK) == 0)
		return error_usage("unknown subcommand '%s'; to read that file, use -i %s", name,
				   name);
	return suggestion_error(&suggestion, "subcommand", "see 'fastreport --help'");
}

// As in perf, three letters of its name are enough.
static const struct command *action_named(const struct command *command, const char *word)
{
	for (const struct command *const *action = command->actions; action && *action; action++)
		if (strlen(word) >= 3 && g_str_has_prefix(strchr((*action)->name, ' ') + 1, word))
			return *action;
	return NULL;
}

const struct command *command_choose_action(const struct command *command, const char *const *words,
					    const char ***rest)
{
	const struct command *action = NULL;
	const char **kept = *rest = g_new0(const char *, g_strv_length((char **)words) + 1);
	for (const char *before = ""; *words; before = *words++) {
		bool is_input = g_strv_contains((const char *[]){ "-i", "--input", NULL }, before);
		if (action || is_input || !(action = action_named(command, *words)))
			*kept++ = *words;
	}
	return action ?: command;
}

static void add_options(GPtrArray *options, const struct poptOption *table)
{
	for (; !options_table_ends(table); table++) {
		if ((table->argInfo & POPT_ARG_MASK) == POPT_ARG_INCLUDE_TABLE)
			add_options(options, table->arg);
		else
			g_ptr_array_add(options, (void *)table);
	}
}

GPtrArray *options_list(const struct poptOption *table)
{
	GPtrArray *options = g_ptr_array_new();
	add_options(options, table);
	return options;
}
