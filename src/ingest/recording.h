// A recording: what its header says, and the sources of its records.
// Threads: all that is public here is immutable once recording_open() has returned.
#pragma once

#include "base/arena.h"
#include "base/run.h"
#include "ingest/event.h"

#define FEATURE_COUNT 256

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_EVENT_DESC = 12,
	FEATURE_GROUP_DESC = 17,
	FEATURE_STAT = 19,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
};

struct recording {
	const struct run *run;
	const char *name;    // For messages: the path, or "standard input".
	bool is_pipe_layout; // Attrs and features came as records, and are among its records still.

	struct event_list events;
	struct bytes features[FEATURE_COUNT];  // `data` is NULL for one that is absent.
	const char *hostname, *kernel_release; // NULL if unknown.
	uint16_t elf_machine;
	struct {
		bool is_big_endian;
		uint8_t long_size;
		struct bytes printk_formats;
	} tracing; // What the fields of tracepoints need, beside their formats.

	GPtrArray *sources;  // Of struct source.
	uint64_t total_size; // The bytes that the sources will go through; 0 if unknown.
	GMappedFile *file;   // NULL for a pipe.
	struct arena arena;
};

// `path` may be "-". The records can be read once.
struct error *recording_open(const struct run *run, const char *path, struct recording **ret);
void recording_destroy(struct recording *recording);
DEFINE_SCOPED(struct recording, recording_destroy)
