// Whether a subcommand that was given no input is to read standard input in place of perf.data.
// Nothing is taken out of standard input to find that out.
#pragma once

#include <stdbool.h>

#define DEFAULT_INPUT "perf.data"

enum piped_input {
	PIPED_NOTHING,	 // A terminal, say, or a script's own text.
	PIPED_RECORDING, // Or a saved profile. It may still be on its way.
	PIPED_IN_DOUBT,	 // No recording has come, but one may have been meant to.
};

// While a pipe is idle, this waits: the likelier a recording is, the longer.
enum piped_input piped_input_await(void);
// Does not wait.
bool piped_input_has_arrived(void);
