// What a subcommand accepts only because perf does, and its help leaves out.
#pragma once

#include "cli/invocation/command.h"

// A table for popt, for g_free(): the subcommand's `idle_flags`, other names of its options, and
// --no-FLAG, which takes a flag back or turns off what only perf does.
struct poptOption *perf_spellings(const struct command *command);
