// Under the name `perf`, fastreport does what it can do for perf, and turns into the real one for
// the rest. It decides before it has written anything or taken anything out of a pipe, so perf
// finds all as it was. Under its own name, none of these functions has any effect.
// Threads: stand_in_start() writes the state; later, only whichever thread opens the inputs.
#pragma once

#include "cli/invocation/command.h"

// First of all, as it notes what perf would have inherited.
void stand_in_start(char **argv);
// Then programs that were written for perf read the output, which must keep to perf's form.
bool stand_in_is_active(void);

// Each of these returns only if the run stays ours, or if there is no perf to hand it to.
void stand_in_hand_over(void);
// `name` may be NULL, or no subcommand of ours. Without a perf, fails for those that are its alone.
struct error *stand_in_vet_command(const char *name);
// The long flags are spelt out. It also looks at the settings.
void stand_in_vet_flags(const struct command *command, const char *const *words);
// For a command line without -i, by perf's rule. False under our own name.
bool stand_in_chooses_input(bool *is_standard_input);
// Before there are threads. For a pipe it also returns in a child process, which tries the command
// on the recording's header alone, without any output.
void stand_in_vet_inputs(const char *const *inputs);
// `recording` is NULL for a saved profile.
void stand_in_vet_recording(const struct recording *recording);
// What perf may know better, and what it has words for that other programs look for.
void stand_in_vet_error(const struct error *err);
