// How many CPUs the machine had that made a recording.
#pragma once

#include "ingest/header/features.h"

// Both are 0 if the recording does not say.
struct cpu_counts {
	uint32_t present, online;
};

static inline struct cpu_counts recording_cpus(const struct recording *recording)
{
	struct cursor c = feature_cursor(recording, FEATURE_NRCPUS);
	uint32_t present = cursor_u32(&c);
	return (struct cpu_counts){ present, cursor_u32(&c) };
}
