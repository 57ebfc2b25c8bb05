// What has shaped a shard's samples, as text that is saved with it: one option to a line.
// The words are those of file version 1. They were taken from the flags of that time, but belong to
// the format, and do not follow the flags. docs/saved-profiles.md describes the lines.
// Threads: any.
#pragma once

#include "base/run/filter.h"

// A line is added by its meaning, so one that is not given leaves no trace.
enum shard_option {
	SHARD_DEMANGLE,
	SHARD_NO_DEMANGLE,
	SHARD_OFF_CPU,
	SHARD_SPAN,
	SHARD_STITCH,
	SHARD_STITCH_CALLS,
	SHARD_MAX_STACK,
	SHARD_NO_INLINE,
	SHARD_PERCENTAGE,
	SHARD_DROP,
	SHARD_WEIGHT,
	SHARD_WALL,
	SHARD_WAKERS,
};

// `value` may be NULL.
void shard_options_add(GString *options, enum shard_option option, const char *value);
void shard_options_add_filter(GString *options, const struct filter *filter);

// The lines of both, sorted and each once, for g_free(). Filters that an earlier release saved as
// they were typed get their one spelling. `b` may be NULL.
char *shard_options_join(const char *a, const char *b);
// These take the results of shard_options_join().
bool shard_options_agree(const char *a, const char *b);
// For messages, and for g_free().
char *shard_options_describe(const char *options);
