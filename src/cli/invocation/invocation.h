// What a subcommand is called with, and what comes before and after each: the default input,
// warnings, timings and the exit status.
// Ownership: the loader is left for the kernel to free, which is faster, except under a sanitizer.
#pragma once

#include "cli/options/options.h"
#include "cli/process/message.h"
#include "load/loader.h"

struct invocation {
	const char *const *arguments; // The words that are no options; NULL-ended.
	const struct shared_options *options;
	const struct request *request;
	struct run *run;
	struct loader *loader;
};

struct command;

// Once the command line is parsed. `arguments` may be NULL. What the command does after the last
// pass that it ends is timed as "output".
enum exit_status invoke(const struct command *command, const char *const *arguments);

// For subcommands that read one recording, and not its profile. The caller destroys it.
struct error *open_only_recording(const struct invocation *call, struct recording **ret);
