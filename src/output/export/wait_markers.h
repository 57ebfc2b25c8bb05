// The waits among the samples of wall-clock time, for a timeline that draws them as intervals.
#pragma once

#include "base/code/thread_state.h"
#include "profile/trees/tracks.h"

struct wait_markers {
	VECTOR(struct marker_kind {
		char *name; // As in "sleeping in lock_table".
		enum thread_state state;
	})
	kinds;
	struct moment_log *log; // By track and time. The numbers are those of kinds.
	size_t *first;		// By track, and one more.
};

// `samples` and `counts` are from tracks_list_tallies(). Any other profile has no markers.
struct wait_markers wait_markers_create(const struct tracks *tracks,
					const struct moment_log *samples, const size_t *counts);
void wait_markers_deinit(struct wait_markers *markers);
