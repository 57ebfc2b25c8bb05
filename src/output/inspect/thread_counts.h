// `report --threads`: what each thread's counters stood at when it ended, as `perf record -s`
// notes.
#pragma once

#include "base/buffer.h"
#include "ingest/header/recording.h"

enum thread_counts_layout {
	COUNTS_BY_THREAD, // A column for each event.
	COUNTS_BY_LINE,	  // A line for each thread and event.
};

// Goes through the recording's file by itself. `asker` is as for preview_feed().
struct error *thread_counts_append(const struct recording *recording, const char *asker,
				   enum thread_counts_layout layout, struct buffer *out);
