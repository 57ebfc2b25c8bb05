// What the timeline says of the tasks of one segment, while that segment's records were written.
// Threads: immutable, and shared by the chunks that are cut from the segment; the last one frees
// it.
#pragma once

#include "base/reference.h"
#include "base/search.h"
#include "ingest/source/segment.h"
#include "ingest/timeline/timeline.h"

struct snapshot {
	reference_count references;
	VECTOR(struct task_view) views; // Task after task, each by rising `since`.
	size_t first_view[];		// Of each of the segment's tasks, and then the end.
};

// Covers the segment's records up to the time `until`.
struct snapshot *snapshot_create(struct timeline *timeline, const struct segment *segment,
				 uint64_t until);
struct snapshot *snapshot_ref(struct snapshot *snapshot);
void snapshot_unref(struct snapshot *snapshot);

static inline const struct task_view *snapshot_view(const struct snapshot *snapshot, uint32_t task,
						    uint64_t time)
{
	const struct task_view *views = snapshot->views.items;
	return &views[PARTITION_POINT(i, snapshot->first_view[task] + 1,
				      snapshot->first_view[task + 1], views[i].since <= time) -
		      1];
}
