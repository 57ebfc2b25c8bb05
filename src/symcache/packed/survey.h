// Finds the access points of a stream by inflating all of it once, on the threads that can help.
//
// A block refers to the 32 KB before it, so by rights this is serial. But a thread can guess where
// a block starts, and inflate its slice of the stream from a window of zeros. At first that gives
// wrong bytes. In debug entries they die out within a megabyte or so, as ever fewer are copied on.
// The slices are then settled in order: the true inflater runs on into the next one, until its
// position and window are those that the guess had at that place. From there on the guess is
// certain. Where that never happens, as in strings, the true inflater does it all.
// Threads: any.
#pragma once

#include "symcache/packed/access_points.h"

struct survey_plan {
	size_t piece_size; // Of output, on average.
	size_t pieces_per_slice;
};

// How many it may find, at most.
size_t survey_most_points(const struct stream *stream, struct survey_plan plan);
// Adds them all. False tells of damage.
bool survey_stream(struct access_points *points, struct survey_plan plan);
