// A program for the build: it writes the man page and the shell completions from the tables that
// fastreport parses its command line with. Everything goes to standard output.
#pragma once

#include "cli/invocation/command.h"

// `commands` is of struct command.
void print_man_page_commands(const GPtrArray *commands);
void print_bash_completions(const GPtrArray *commands);
void print_zsh_completions(const GPtrArray *commands);

// Of struct poptOption: the subcommand's described options. Where two have the same spelling, popt
// takes the first, so the later one is a copy without it.
GArray *described_options(const struct command *command);
bool option_takes_value(const struct poptOption *option);
bool option_value_is_optional(const struct poptOption *option);
// "time cpu" for a value described as "time|cpu", else NULL. For g_free().
char *option_choices(const struct poptOption *option);
bool option_takes_path(const struct poptOption *option);
