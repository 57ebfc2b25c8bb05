// The table of subcommands. Each has a file that defines a `struct command` and registers it.
#pragma once

#include <popt.h>

#include "cli/invocation/invocation.h"

#include "cli/options/filter_options.h"

#define DEFAULT_COMMAND "report"

struct command {
	const char *name;
	const char *summary;	     // A few words, for the list of subcommands.
	const char *arguments;	     // As in "FILE...". NULL if it takes none.
	bool arguments_are_command;  // Then all from the first one on is passed on as it is.
	const char *const *examples; // Whole command lines; NULL-ended.
	// Includes COMMON_OPTIONS and SYMBOL_OPTIONS if it wants them. popt stores the values in
	// variables of the subcommand's file, which `run` turns into const structs.
	const struct poptOption *options;
	// Flags of perf's subcommand that this one lacks, as in "-b --branch-stack". May be NULL.
	const char *unsupported_flags;
	// Those that ask for nothing that could differ here, as in "-m --objdump=". May be NULL.
	const char *idle_flags;
	// Those that a further word chooses in its place, as in "sched latency"; NULL-ended. May be
	// NULL.
	const struct command *const *actions;
	// What to say of any option that it lacks and that is like none of its own. May be NULL.
	const char *other_flags_advice;
	// True if this run has no use for the default of -i. NULL: every run has.
	bool (*skips_default_input)(const char *const *arguments);
	struct error *(*run)(const struct invocation *call);
};

// For subcommands whose arguments are their inputs.
static inline bool has_arguments(const char *const *arguments)
{
	return arguments[0] != NULL;
}

// For subcommands that record.
static inline bool reads_no_file(const char *const *arguments G_GNUC_UNUSED)
{
	return true;
}

// The linker gathers the section, so that adding a subcommand changes no other file.
#define REGISTER_COMMAND(name)                                                                     \
	static const struct command *const registered_##name                                       \
		__attribute__((used, section("commands"))) = &(name)

// Of struct command, by name.
GPtrArray *commands_list(void);
struct error *command_find(const char *name, const struct command **ret);
// The action that one of `words` names, or else `command`. `rest` gets all other words, and is for
// g_free().
const struct command *command_choose_action(const struct command *command, const char *const *words,
					    const char ***rest);

static inline bool options_table_ends(const struct poptOption *row)
{
	return !row->longName && !row->shortName && !row->arg;
}

// Of struct poptOption: the rows of `table` and of the tables that it includes.
GPtrArray *options_list(const struct poptOption *table);
