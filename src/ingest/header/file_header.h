// The header of a recording in file layout, with the attrs and feature sections that it points to.
#pragma once

#include "ingest/header/recording.h"

#define PERF_MAGIC "PERFILE2"
// The magic is a number: big-endian machines write it backwards.
#define PERF_MAGIC_NUMBER UINT64_C(0x32454c4946524550)
#define PIPE_HEADER_SIZE 16

struct file_header {
	char magic[8];
	uint64_t size;		  // Of this header.
	uint64_t attr_entry_size; // An attr, then the file_section of its ids.
	struct file_section attrs, data, unused;
	uint64_t feature_bits[FEATURE_COUNT / 64];
};

static inline bool file_header_has(const struct file_header *header, unsigned feature)
{
	return header->feature_bits[feature / 64] >> (feature % 64) & 1;
}

// Fills in the recording's events and features, which borrow from `file`. `records` is as much of
// the data section as the file really holds.
struct error *file_header_read(struct recording *recording, struct bytes file,
			       struct file_section *records);
