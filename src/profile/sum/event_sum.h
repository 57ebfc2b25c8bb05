// The events of a sum of profiles. Events are the same if their names and units are; of several
// such in one profile, the first matches the first. A group lasts if all that have its events agree
// on it.
#pragma once

#include "base/containers/intern.h"
#include "profile/sum/part.h"

struct event_sum {
	struct intern_table *strings, keys;
	VECTOR(struct summed_event) all;
};

void event_sum_init(struct event_sum *sum, struct intern_table *strings);
void event_sum_deinit(struct event_sum *sum);

// Returns, for g_free(), the number in the sum of each of the part's events.
uint32_t *event_sum_add(struct event_sum *sum, const struct profile_part *part);
// Gives `ret` the events, by rank. Returns, for g_free(), the place of each number.
uint32_t *event_sum_finish(const struct event_sum *sum, struct profile_part *ret);
