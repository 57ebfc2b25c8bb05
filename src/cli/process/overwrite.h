// Checks that an output would destroy none of the user's data.
#pragma once

#include "base/error.h"

// These fail if writing to `output` would change an input. `input` may be NULL.
struct error *output_spares_input(const char *output, const char *input);
struct error *output_spares_inputs(const char *output, const char *const *inputs); // NULL-ended.
struct error *output_spares_paths(const char *output, const GPtrArray *paths);

// Fails if `output` is a file other than a saved profile, as after `-o *.data`. A saved profile may
// be both an input and the output.
struct error *output_spares_recordings(const char *output);
