// Looks at a recording itself rather than at its profile. Each prints to standard output.
#pragma once

#include "cli/invocation/invocation.h"

// `extended` is perf's -I.
struct error *inspect_print_header(const struct recording *recording, bool extended);
// These open the input.
struct error *inspect_stats(const struct invocation *call);
struct error *inspect_dump(const struct invocation *call);
