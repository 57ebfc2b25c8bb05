// Decodes a jitdump file, in which a JIT compiler logs where and when it puts each function. A load
// record has the function's name and instructions. Its lines and its unwind table come before it:
//
//	header | lines | unwinding | load | load | move | ...
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#define JITDUMP_HEADER_SIZE 40
#define JITDUMP_PREFIX_SIZE 16 // Of a record: its kind, size and time.

struct jitdump_header {
	uint32_t size, pid;
	bool is_swapped;
	bool has_cpu_times; // Its times are cycles, not those of the monotonic clock.
	// V8 adds the size of an ELF header to the address of each line, as perf once needed.
	uint8_t line_bias;
};

// Where a function's records start in the file; 0 for one that it lacks.
struct jitdump_place {
	uint64_t load, lines, unwinding;
};

struct jitdump_entry {
	uint64_t time;
	uint32_t pid; // Workers that are forked from the compiler may write to the same file.
	uint64_t start, size;
	uint64_t index;	    // Tells the functions apart.
	uint64_t old_start; // Of one that was moved.
	// The rest is empty if the function was only moved. It borrows from the file.
	const char *name;
	struct bytes instructions; // Empty if they were left out.
	struct jitdump_place place;
};

// A zeroed one starts at the beginning.
struct jitdump_reader {
	struct jitdump_header header;
	size_t offset;	   // Of the first record that has not been read.
	size_t damaged_at; // The first place at which bytes were skipped, or 0.
	// The records that wait for their load.
	uint64_t lines, lines_address, unwinding;
	unsigned unwinding_count;
};

struct error *jitdump_read_header(struct bytes file, struct jitdump_header *ret);
// Gives the next load or move. Past damage it goes on at the next load that it finds. False if none
// is left; the file may then grow. The reader must have its header.
bool jitdump_next(struct jitdump_reader *reader, struct bytes file, struct jitdump_entry *ret);

// The rest decode one record, which starts `record`.
uint32_t jitdump_record_size(const struct jitdump_header *header, struct bytes record);
bool jitdump_read_load(const struct jitdump_header *header, struct bytes record,
		       struct jitdump_entry *ret);
// The .eh_frame, or nothing. It takes itself to follow the code, at a multiple of 8 bytes.
struct bytes jitdump_read_unwinding(const struct jitdump_header *header, struct bytes record);

struct jitdump_lines {
	uint64_t address, count;
	struct cursor entries;
};

struct jitdump_line {
	uint64_t offset; // In the function.
	uint32_t line;
};

bool jitdump_read_lines(const struct jitdump_header *header, struct bytes record,
			struct jitdump_lines *ret);
// Leaves `entries` at the name of the line's file.
struct jitdump_line jitdump_next_line(const struct jitdump_header *header,
				      struct jitdump_lines *lines);
