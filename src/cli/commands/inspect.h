// Looks at a recording itself rather than at its profile. Each prints to standard output.
#pragma once

#include "cli/session.h"

// `extended` is perf's -I.
struct error *inspect_print_header(const struct recording *recording, bool extended);
// These open the input.
struct error *inspect_stats(struct session *session);
struct error *inspect_dump(struct session *session);
