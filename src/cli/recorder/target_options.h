// The options that say what perf is to record, for the subcommands that run it.
#pragma once

#include "cli/options/options.h"
#include "cli/recorder/recorder_request.h"

#define TARGET_OPTIONS OPTION_GROUP(target_option_table, NULL)

extern const struct poptOption target_option_table[];

// Fills in the target, the events and the frequency. `command` is borrowed, and NULL-ended.
struct error *target_options_resolve(const char *const *command, struct recorder_request *ret);
