// A recording: what its header says, and the sources of its records.
// Threads: it is immutable once its records are being read, but where a member says who sets it.
#pragma once

#include "base/arena.h"
#include "base/run/run.h"
#include "ingest/format/event.h"

#define FEATURE_COUNT 256
#define MOST_THREAD_FILES 16384 // The data.N files of a --threads recording.

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_GROUP_DESC = 17,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_CACHE = 20,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_MEM_TOPOLOGY = 22,
	FEATURE_CLOCKID = 23,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_BPF_PROG_INFO = 25,
	FEATURE_BPF_BTF = 26,
	FEATURE_COMPRESSED = 27,
	FEATURE_CPU_PMU_CAPS = 28,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_PMU_CAPS = 31,
	FEATURE_CPU_DOMAIN_INFO = 32,
	FEATURE_E_MACHINE = 33,
	FEATURE_CLN_SIZE = 34,
};

struct file_section {
	uint64_t offset, size;
};

struct guest_module {
	const char *name; // As in "[ext4]".
	uint64_t start, size;
};

// What to do about a record that comes later than perf's rounds allow.
enum lateness_rule {
	LATENESS_TOLERATED, // It is counted. For a pass that needs no mappings, or is live.
	LATENESS_CHECKED,   // It is an error if samples may have got wrong mappings or names.
	LATENESS_REFUSED,   // It is always an error, as the caller can start over.
	LATENESS_AWAITED,   // All records wait for the end, so none is late.
};

struct recording {
	const struct run *run;
	const char *name;    // For messages: the path, or "standard input".
	bool is_pipe_layout; // Attrs and features came as records, and are among its records still.
	// It was written in the other byte order. All that we hand out has been swapped, but for
	// stack copies, RAW fields and TRACING_DATA.
	bool is_swapped;
	bool is_compressed;	  // By `perf record -z`.
	bool has_aux_trace;	  // Of instructions, for one, which we do not decode.
	struct file_section data; // As its header gives it; zeros in pipe layout.
	int64_t modified_ns;	  // Its file's time of last change; 0 for a pipe.
	int64_t born_ns;	  // When that file was made; 0 if unknown.
	int64_t read_ns;	  // Its access time before we read it.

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
	const char *folder;   // The one that it lies in; NULL for standard input.
	const char *kallsyms; // The copy that `perf record --kcore` made, or NULL.
	const char *symfs;    // The folder in which its paths are to be found, or NULL.
	VECTOR(struct guest_module) guest_modules;
	// The user has named symbols for its kernel, which may be of another boot.
	bool has_given_kernel;

	enum lateness_rule lateness;
	bool has_failed_by_lateness;   // The pipeline sets it, with its error.
	struct map_checks *map_checks; // NULL if its perf maps are taken as they are.

	GPtrArray *sources;   // Of struct source.
	uint64_t total_size;  // The bytes that the sources will go through; 0 if unknown.
	GMappedFile *file;    // NULL for a stream in pipe layout.
	struct bytes opening; // Of such a stream: the mappings that perf found in /proc.
	bool can_be_read_again;
	// Of such a stream, once it has been stored (source/stream_copy.h). The worker that reads
	// sets it, before any segment with generated code leaves.
	GMappedFile *_Atomic copy;
	struct arena arena;
};

static inline struct bytes mapped_file_contents(GMappedFile *file)
{
	return (struct bytes){ (const uint8_t *)g_mapped_file_get_contents(file),
			       g_mapped_file_get_length(file) };
}

// Whether a pass of its own can go through all the samples in generated code.
static inline bool recording_allows_map_checks(const struct recording *recording)
{
	return recording->can_be_read_again || recording->copy;
}

// For a pass beside the one over `original`, which tells of all that is wrong.
static inline void recording_follow(struct recording *again, const struct recording *original)
{
	again->has_given_kernel = original->has_given_kernel;
	if (original->lateness == LATENESS_AWAITED)
		again->lateness = LATENESS_AWAITED;
}

// The records in its main file, as they lie there; none if it is a stream in pipe layout.
struct bytes recording_main_records(const struct recording *recording);

// Calls `visit` for each record until it returns false, as ingest/each_record.h does. That opens
// the recording again, which the parts of ingest cannot.
typedef void record_walk(const struct recording *recording,
			 bool (*visit)(void *context, const struct record *record), void *context);
