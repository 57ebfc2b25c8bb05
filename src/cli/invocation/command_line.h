// From the words that the user typed to a subcommand's options, or to a message about them.
#pragma once

#include "cli/invocation/command.h"

struct command_line {
	int wants_help, wants_no_pager;
	const char *const *arguments; // The words that are no options. May be NULL.
	char **words;
	struct poptOption *perf_spellings;
	poptContext parser;
};

// Stores the options in their variables, and prints and opens nothing. A flag that the subcommand
// lacks is an error; values are judged only when it runs. Call command_line_deinit() either way.
struct error *command_line_parse(struct command_line *line, const struct command *command,
				 const char *const *words);
void command_line_deinit(struct command_line *line);

// Parses the words after the subcommand's name, and runs it or prints its help.
enum exit_status command_main(const struct command *command, const char *const *words);
