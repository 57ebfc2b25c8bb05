// Decodes the records that change threads and mappings. Each returns false if the record is too
// short; strings point into it.
#pragma once

#include "base/code/module.h"
#include "ingest/format/record.h"

struct recorded_process {
	int32_t pid;
	uint64_t started_at; // Its FORK, or else its first exec; 0 if it has neither.
	bool was_forked;     // While the recording ran.
};

struct mmap_record {
	int32_t pid, tid;
	uint64_t time, process_started_at; // For the caller to fill in.
	bool process_was_forked;	   // Likewise.
	uint64_t start, size, file_offset;
	const char *path;
	bool is_executable;
	unsigned cpumode;
	// Only in MMAP2, which has either a build id or a device and inode.
	struct build_id build_id;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	uint32_t protection, flags;
};

static inline struct recorded_process mmap_process(const struct mmap_record *mmap)
{
	return (struct recorded_process){ mmap->pid, mmap->process_started_at,
					  mmap->process_was_forked };
}

// perf names the command that it is about to start so, in a record without a time.
#define NAME_OF_UNSTARTED_COMMAND "perf-exec"

struct comm_record {
	int32_t pid, tid;
	const char *name;
	bool is_exec;
};

// FORK and EXIT.
struct task_record {
	int32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
	bool is_made_up; // By perf, for a task that was already running.
};

struct ksymbol_record {
	uint64_t start;
	uint32_t size;
	uint16_t type, flags;
	const char *name;
};

struct cgroup_record {
	uint64_t id;
	const char *path;
};

// The user frames of the samples that carry the cookie.
struct deferred_record {
	uint64_t cookie, count;
	const unaligned_u64 *addresses;
};

// An entry of the BUILD_ID section, or a HEADER_BUILD_ID record.
struct build_id_record {
	int32_t pid;
	unsigned cpumode;
	struct build_id id;
	const char *path;
};

bool mmap_record_decode(const struct record *record, struct mmap_record *ret);
bool mmap_has_no_file(const struct mmap_record *record);

static inline bool path_is_jvm(const char *path)
{
	return strstr(path, "/libjvm.so");
}

bool comm_record_decode(const struct record *record, struct comm_record *ret);
bool task_record_decode(const struct record *record, struct task_record *ret);
bool ksymbol_record_decode(const struct record *record, struct ksymbol_record *ret);
bool cgroup_record_decode(const struct record *record, struct cgroup_record *ret);
bool deferred_record_decode(const struct record *record, struct deferred_record *ret);
bool build_id_record_decode(const struct record *record, struct build_id_record *ret);
// An ID_INDEX record is a count and as many of these. `cpu` is -1 if a buffer is a thread's.
struct id_index_entry {
	unaligned_u64 id, buffer, cpu, tid;
};

// LOST and LOST_SAMPLES.
bool lost_record_decode(const struct record *record, uint64_t *count);

// False if it is of one of those types, and too short.
bool side_band_is_sound(const struct record *record);

#define MISC_BUILD_ID_HAS_SIZE (1 << 15)
