// The one rule for "is this the file that ran?": for binaries, perf maps and jitdump files.
// A path proves nothing: a container has other files under the same paths, and programs are
// rebuilt.
// Threads: any.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum recorded_host {
	HOST_UNKNOWN,
	HOST_THIS,
	HOST_OTHER,
};

// What a recording knows of a file. Zero is "unknown". Times are wall-clock nanoseconds.
struct file_evidence {
	enum recorded_host host;
	uint32_t generation; // Of the inode: tells a new file from the one whose number it got.
	uint64_t device, inode;
	// Of a mapping of its code. Of a kernel, the size of its mapping, or else, if its address
	// is hidden, the addresses that were sampled.
	uint64_t offset, size;
	int64_t mapped_by_ns; // A binary was mapped by then, and must not have changed since.
	// The process that writes the file did not start before the first, and was gone by the
	// second.
	int64_t started_ns, ended_ns;
	int64_t pid_reused_ns; // When a later process got its pid.
	bool is_disowned;      // The perf map at its path here does not fit the process's memory.
	bool is_unchecked;     // To believe that map would take a second pass over a pipe.
	bool is_overwritten;   // Its inode holds another build now, though no time of it says so.
	bool is_of_this_boot;  // Of a kernel whose address is hidden: it has not moved since.
	// Its build id is not the kernel's word. perf read it, by this time, from whatever had the
	// path when the recording ended.
	int64_t id_read_by_ns;
};

// What a file here is like.
struct file_facts {
	uint64_t device, inode;
	uint64_t mapped_device, mapped_inode; // As the kernel reports a mapping of it.
	uint32_t generation;		      // 0 if the file system does not tell.
	int64_t born_ns;		      // Likewise.
	int64_t written_ns, changed_ns;	      // mtime and ctime.
	bool has_one_link, is_on_overlay, is_in_memory;

	// These are for the caller to fill in.
	bool is_vouched_for;  // The user put it where it is, as under --symfs.
	bool is_packaged;     // See path_is_packaged().
	bool was_overwritten; // In place, at some time.
};

enum file_verdict {
	VERDICT_SAME,
	VERDICT_OTHER_BUILD_ID,
	VERDICT_OTHER_CPU,
	VERDICT_OTHER_FILE, // Under the same path: the host's for a container's, or a new one.
	VERDICT_OTHER_HOST,
	VERDICT_CHANGED,	// Since it was mapped.
	VERDICT_BEFORE_PROCESS, // It was last written before its process started.
	VERDICT_AFTER_PROCESS,	// It was written when its process was gone.
	VERDICT_UNCHECKED,
};

enum recorded_host recorded_host_named(const char *hostname); // It may be NULL.
// Whether it lies where package managers install, which never write a file in place.
bool path_is_packaged(const char *path);
int file_evidence_compare(const struct file_evidence *a, const struct file_evidence *b);

// Looks only for what `evidence` can be compared with. False, with errno, if fstat() fails.
bool file_facts_read(int fd, const struct file_evidence *evidence, struct file_facts *ret);

// For a file that no sound build id decides on.
enum file_verdict file_judge(const struct file_evidence *evidence, const struct file_facts *file);
// Whether it has the recorded inode, be it changed or not.
bool file_has_recorded_inode(const struct file_evidence *evidence, const struct file_facts *file);
// `file` has the recorded path and build id. Tells whether perf took that id from it although it
// had not run: then the id is void, for any file.
bool file_gave_wrong_id(const struct file_evidence *evidence, const struct file_facts *file);
// When it was made; 0 if that is unknown.
int64_t file_birth(const struct file_facts *file);
// The latest time at which its contents may have changed.
int64_t file_last_change(const struct file_facts *file);
