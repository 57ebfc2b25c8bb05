// Help, made from the tables of subcommands and options. It goes to standard output.
#pragma once

#include "cli/invocation/command.h"

void help_print_overview(void);
// Short help fits a screen; full help explains every option.
void help_print_command(const struct command *command, bool is_full);
