// What a caller asks of the engine: the user's half, which holds for a whole run, and a view's
// half, which holds for one profile. Both are plain data, and the engine never changes them.
#pragma once

#include "base/run/filter.h"
#include "merge/spans/span_events.h"
#include "profile/sum/part.h"
#include "symcache/symcache.h"
#include "workers/selector.h"

// A field that changes which samples count, or what they weigh, also gets a line in shard.c.
struct request {
	const char *const *inputs; // Paths, "-" for standard input, or @LIST; NULL-ended.
	struct shard shard;	   // Only this share of them. The whole is shard 0 of 1.
	bool keeps_going;	   // Of several inputs, one that cannot be read is only a warning.
	bool ignores_rounds;	   // All records wait for the end.

	const struct filter *filter;
	struct recording_filter recording_filter; // Only for views that save nothing.
	bool shares_are_relative;		  // Totals are of the samples that pass the filter.
	bool off_cpu;				  // A stack weighs the time that it slept.
	unsigned wall;		// NEEDS_STATES for wall-clock time, and perhaps NEEDS_WAKER_STACKS.
	struct span_names span; // If they are set, a stack weighs the time from one to the other.
	const char *weight; // The field that a sample weighs, as in "[EVENT.]NAME". May be NULL.

	uint32_t max_stack;
	bool cuts_saved_stacks;		 // Else `max_stack` holds for recordings only.
	bool stitches, stitches_calls;	 // Stack copies, and the stacks of an LBR.
	struct symcache_options symbols; // `lines` is not heeded: the view decides.
	const char *guest_modules;

	bool split_by_cpu;
};

// What a view can show of an address besides its function. Each costs reading debug information.
enum name_detail {
	DETAIL_INLINES = 1 << 0, // If the request allows them.
	DETAIL_LINES = 1 << 1,
	DETAIL_ALL = DETAIL_INLINES | DETAIL_LINES,
};

struct view_needs {
	// A saved profile that lacks something required is refused. For what is optional, the view
	// looks at the profile that it gets.
	unsigned required, optional; // Of enum profile_needs.
	struct dimension_list required_dimensions, optional_dimensions;
	unsigned detail;       // Of enum name_detail.
	uint64_t time_quantum; // In nanoseconds, for the dimension `time`.
	// With the dimension `parallelism`: only samples at these levels count. NULL for all.
	const struct range_set *levels;
	// Offsets in place of kernel addresses: to be shared, or to match saved profiles.
	bool kernel_offsets;
	// Sees each recording that is opened, as a pipe opens only once. May be NULL.
	void (*on_recording)(void *context, const struct recording *recording);
	void *context;
	struct follower *follower; // Gets the profile so far, of a lone recording. May be NULL.
};

static inline struct dimension_list view_dimensions(const struct view_needs *needs)
{
	struct dimension_list all = needs->required_dimensions;
	dimension_list_add_all(&all, &needs->optional_dimensions);
	return all;
}

// For selection_create().
static inline struct selection_options request_selection(const struct request *request)
{
	return (struct selection_options){
		.filter = request->filter,
		.recording_filter = request->recording_filter,
		.unwind = { .max_stack = request->max_stack },
		.stitches = request->stitches,
		.stitches_calls = request->stitches_calls,
		.weight = request->weight,
	};
}
