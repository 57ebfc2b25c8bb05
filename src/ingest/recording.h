// A recording: what its header says, and the sources of its records.
// Threads: all that is public here is immutable once its records are being read.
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

struct file_section {
	uint64_t offset, size;
};

struct guest_module {
	const char *name; // As in "[ext4]".
	uint64_t start, size;
};

struct recording {
	const struct run *run;
	const char *name;    // For messages: the path, or "standard input".
	bool is_pipe_layout; // Attrs and features came as records, and are among its records still.
	// It was written in the other byte order. All that we hand out has been swapped, but for
	// stack copies, RAW fields and TRACING_DATA.
	bool is_swapped;
	struct file_section data; // As its header gives it; zeros in pipe layout.
	int64_t modified_ns;	  // Its file's time of last change; 0 for a pipe.

	struct event_list events;
	struct bytes features[FEATURE_COUNT];  // `data` is NULL for one that is absent.
	const char *hostname, *kernel_release; // NULL if unknown.
	uint16_t elf_machine;
	struct {
		bool is_big_endian;
		uint8_t long_size;
		struct bytes printk_formats;
	} tracing; // What the fields of tracepoints need, beside their formats.

	// Files that belong to it.
	const char *kallsyms; // The copy that `perf record --kcore` made, or NULL.
	const char *symfs;    // The folder in which its paths are to be found, or NULL.
	VECTOR(struct guest_module) guest_modules;

	GPtrArray *sources;  // Of struct source.
	uint64_t total_size; // The bytes that the sources will go through; 0 if unknown.
	GMappedFile *file;   // NULL for a pipe.
	struct arena arena;
};

// `path` may be "-". The records can be read once.
struct error *recording_open(const struct run *run, const char *path, struct recording **ret);
void recording_destroy(struct recording *recording);
DEFINE_SCOPED(struct recording, recording_destroy)

// Call before the records are read. Either may be NULL. `guest_modules` is the path of a copy of a
// guest's /proc/modules.
struct error *recording_use_files(struct recording *recording, const char *symfs,
				  const char *guest_modules);
