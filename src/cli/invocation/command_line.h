// From the words that the user typed to a subcommand's options, or to a message about them.
#pragma once

#include "cli/invocation/command.h"

// Parses the words after the subcommand's name, and runs it or prints its help.
enum exit_status command_main(const struct command *command, const char *const *words);
