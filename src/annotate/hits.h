// The sampled instructions of one event, in the order of their addresses.
// Threads: immutable once made. Ownership: borrows from the profile.
#pragma once

#include "profile/profile.h"

struct hit_tally {
	uint64_t samples, period;
};

static inline void hit_tally_add(struct hit_tally *sum, struct hit_tally more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

struct hit {
	const struct profile_location *location;
	struct hit_tally tally;
};

// A function that has a name and samples.
struct hot_function {
	const char *name;
	const struct hit *hits;
	size_t hit_count;
	struct hit_tally tally;
};

struct hits {
	const struct profile *profile;
	const struct profile_event *event;
	struct hit *items;
	size_t count;
	GArray *functions; // Of struct hot_function, the hottest first.
};

// Counts those of `entries` that belong to the event.
struct hits *hits_create(const struct profile *profile, uint32_t event,
			 struct profile_entry *const *entries, size_t entry_count);
void hits_destroy(struct hits *hits);
DEFINE_SCOPED(struct hits, hits_destroy)

// The index of the first hit that is not before the place; `count` if there is none.
size_t hits_search(const struct hits *hits, const struct module *module, uint64_t offset);

enum name_match {
	MATCH_OWN_NAME,
	MATCH_INLINED_NAME, // It was sampled in code that it inlined from a function of that name.
};

// Either name may lack the parameters that the other has.
bool hot_function_answers_to(const struct hits *hits, const struct hot_function *function,
			     const char *name, enum name_match match);
