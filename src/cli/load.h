// From the user's inputs, recordings or saved profiles, to the one profile that a view shows.
#pragma once

#include "cli/session.h"
#include "profile/sum/sum.h"

// For subcommands that call load_profile() or load_sum(): all that those heed.
#define PROFILE_OPTIONS                                                                            \
	COMMON_OPTIONS, OPTION_GROUP(input_option_table, "Many inputs:"), FILTER_OPTIONS,          \
		WEIGHT_OPTIONS, SYMBOL_OPTIONS

extern const struct poptOption input_option_table[];

struct profile_request {
	// Both are of enum profile_needs. A saved profile that lacks a need is refused. For the
	// optional, the view looks at the `needs` of the profile that it gets.
	unsigned needs, optional;
	unsigned detail;       // Of enum name_detail.
	uint64_t time_quantum; // In nanoseconds, for NEEDS_TIME_SLOTS.
};

// Loads `path`, or all that -i names if it is NULL, with the user's filters and weights applied.
// The session owns the profile.
struct error *load_profile(struct session *session, const char *path,
			   const struct profile_request *request, const struct profile **ret);

// What to do about a set of shards that is not complete, unless --shard was given.
enum shard_rule {
	SHARDS_OPTIONAL,
	SHARDS_EXPECTED, // A warning if there is one input, and an error if there are more.
	SHARDS_REQUIRED,
};

// The sum of `inputs`, which are as -i takes them and NULL-ended. The caller owns it.
struct error *load_sum(struct session *session, const char *const *inputs,
		       const struct profile_request *request, const struct sum_options *options,
		       enum shard_rule rule, struct profile_part *ret);
