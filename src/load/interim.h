// An interim profile is one of a recording that is still being read. A follower takes them.
// Threads: the loader's thread calls the follower, which may hand an interim on to any other.
#pragma once

#include "load/request.h"
#include "profile/profile.h"

struct interim {
	struct profile *profile;
	char **warnings;      // NULL-ended.
	uint64_t done, total; // Bytes of the recording; `total` is 0 if unknown.
	double seconds;	      // For one of recent time: how much of that it covers.
	bool is_last;

	// What the profile borrows from, besides the loader. Each may be NULL.
	struct module_table *modules;
	struct map_cache *map_cache;
};

void interim_destroy(struct interim *interim);
DEFINE_SCOPED(struct interim, interim_destroy)

enum follower_state {
	FOLLOWER_READY,
	FOLLOWER_BUSY, // It has not got to the last interim yet.
	FOLLOWER_WANTS_RESET,
	FOLLOWER_GONE, // The load ends, with ERROR_OUTPUT_CLOSED.
};

// How often a follower is asked for its state, in microseconds.
#define FOLLOWER_TURN INT64_C(200000)

struct follower {
	enum follower_state (*state)(struct follower *follower);
	// Takes the interim. An error ends the load.
	struct error *(*show)(struct follower *follower, struct interim *interim);
};

// The `map_cache` of merge/aggregate.h, for one stop. Its warnings go unheard.
struct map_cache {
	struct run run;
	struct symcache *cache;
};

struct map_cache *map_cache_create(const struct run *run, const struct symcache_options *options);
void map_cache_destroy(struct map_cache *maps);
DEFINE_SCOPED(struct map_cache, map_cache_destroy)
