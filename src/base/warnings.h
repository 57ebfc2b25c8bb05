// What went wrong without stopping the run: one line per cause, with a count. src/cli prints them.
// Threads: any may add; a lock guards the table, so hot paths count locally and add once.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/scope.h"

enum warning_kind {
	WARNING_NOTICE, // The results are less complete than they could be.
	WARNING_DAMAGE, // Part of a recording could not be read.
};

struct warnings;

struct warnings *warnings_create(void);
void warnings_destroy(struct warnings *warnings);
DEFINE_SCOPED(struct warnings, warnings_destroy)

// Of equal texts one is kept.
void warnings_add(struct warnings *warnings, enum warning_kind kind, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
// Reads as "TEXT: COUNT", where the counts of equal texts add up. A count of 0 adds nothing.
void warnings_count(struct warnings *warnings, enum warning_kind kind, uint64_t count,
		    const char *format, ...) G_GNUC_PRINTF(4, 5);

bool warnings_tell_of_damage(struct warnings *warnings);
// The lines, sorted, for g_strfreev(). They may hold users' text, unescaped.
char **warnings_lines(struct warnings *warnings);
