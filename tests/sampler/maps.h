// The process's mappings, read without allocating, as a signal handler must.
// Threads: the caller holds the sampler's lock.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_BUILD_ID_SIZE 20

struct mapping {
	uint64_t start, end, file_offset, inode;
	uint32_t major, minor, protection;
	const char *path; // Valid until the next maps_refresh().
};

// Reads the mappings again, and tells of each one that was not there the last time.
void maps_refresh(void (*on_new)(const struct mapping *mapping));
// NULL if nothing is mapped there.
const struct mapping *maps_find(uint64_t runtime_addr);

// Returns the size of the mapped file's build id, or 0 if it has none.
size_t mapping_build_id(const struct mapping *mapping, uint8_t id[MAX_BUILD_ID_SIZE]);
