// Adds a profile's samples up by track, time and stack, without holding all of them at once.
#pragma once

#include "profile/trees/tracks.h"

// Fills `tracks->tallies`. If the profile has times and they give more than `most`, it gives up as
// soon as that shows, and leaves none.
void tracks_tally(struct pool *pool, struct tracks *tracks, size_t most);
// Sorts the tallies, and makes one of those that are equal.
void tracks_join_tallies(struct pool *pool, struct tracks *tracks);

// All tallies in their order, as moments whose numbers are nodes. Adds to `counts` how many
// each track has.
struct moment_log *tracks_list_tallies(struct pool *pool, struct tracks *tracks, size_t *counts);
