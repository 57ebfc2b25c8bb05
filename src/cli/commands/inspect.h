// Looks at a recording itself rather than at its profile. Each prints to standard output.
#pragma once

#include "cli/invocation/invocation.h"

// `extended` is perf's -I.
struct error *inspect_print_header(const struct recording *recording, bool extended);

enum inspection_kind {
	INSPECT_NOTHING_MORE,
	INSPECT_STATS,
	INSPECT_TASKS,
	INSPECT_MAPPINGS,
	INSPECT_RECORDS,
};

struct inspection {
	const char *command; // Whose setting turns the pager off.
	bool has_header, header_is_extended;
	enum inspection_kind kind; // What follows the header.
};

// Opens the input.
struct error *inspect(const struct invocation *call, const struct inspection *inspection);
