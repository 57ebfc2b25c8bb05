// The frames that the kernel itself found, by frame pointers or its own unwinder.
#pragma once

#include "ingest/sample.h"
#include "ingest/task_view.h"
#include "unwind/frames.h"

// Appends at most `limit` frames from the first `length` words of the chain. Returns whether any of
// them is in user space.
bool recorded_chain_read(struct site_cache *cache, const struct task_view *task,
			 const struct sample *sample, uint64_t length, uint32_t limit,
			 struct frames *frames);

// Whether the kernel stopped because the first `length` words hold all the frames that it may
// record.
bool recorded_chain_is_full(const struct event *event, const struct sample *sample,
			    uint64_t length);
