// From the inputs, recordings or saved profiles, to the one profile that a view shows.
// Threads and ownership: as for the loader.
#pragma once

#include "load/loader.h"
#include "profile/sum/sum.h"

// Loads `path`, or the request's inputs if it is NULL, with the filter and the weights applied.
struct error *load_profile(struct loader *loader, const char *path, const struct view_needs *needs,
			   const struct profile **ret);

// For loaded profiles that are to be compared, the baseline first: gives each function one name in
// all of them.
void load_match_names(struct loader *loader, const struct profile *const *profiles, size_t count);

// What to do about a set of shards that is not complete, unless the request is itself for a shard.
enum shard_rule {
	SHARDS_OPTIONAL,
	SHARDS_EXPECTED, // A warning if there is one input, and an error if there are more.
	SHARDS_REQUIRED,
};

// The sum of `inputs`, which are as in struct request. The caller owns it.
struct error *load_sum(struct loader *loader, const char *const *inputs,
		       const struct view_needs *needs, const struct sum_options *options,
		       enum shard_rule rule, struct profile_part *ret);

// For a view that goes through the inputs itself.
// The paths that `inputs` stand for, sorted and vetted. The caller owns them, even after an error.
struct error *load_paths(const struct loader *loader, const char *const *inputs, GPtrArray **ret);
// Takes the error of one input, or NULL. If the request keeps going, it makes a warning of it.
struct error *load_excuse(const struct loader *loader, struct error *err);
// `path` is NULL for the request's inputs.
void load_warn_of_no_samples(struct loader *loader, const char *path,
			     const struct profile *profile);
