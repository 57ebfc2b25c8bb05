// Which function an address belongs to, by a list of generated code that has no times: a perf map,
// or a jitdump on another clock. A compiler uses addresses again, and the order of the list does
// not say which function had one when it was sampled.
//
//	listed:  |---- f ----|       |-- JS:^h --|
//	                |--- g ---|      |-- JS:*h --|
//	pieces:  |  f   | ?  |  g |  | ^h | h    | *h |      ? is AMBIGUOUS_NAME
//
// Threads: one fills and finishes it; then any may search. A zeroed one is empty.
// Ownership: the names that are added must outlive it.
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/vector.h"

// No function is this large. Such an entry names a region, and yields to the functions in it.
#define SMALLEST_CODE_REGION ((uint64_t)1 << 20)

struct listed_code {
	uint64_t start, end;
	const char *name;
};

struct code_piece {
	uint64_t start, end;
	struct listed_code function; // Where that is ambiguous, its extent is zeros.
	bool has_one_start; // Else copies of the function, with other starts, lay here too.
};

static inline bool code_piece_is_ambiguous(const struct code_piece *piece)
{
	return !piece->function.end;
}

// How two entries differ, from the most to the least.
enum code_difference {
	CODE_OF_OTHER_FUNCTION,
	CODE_OF_OTHER_TIER,
	CODE_AT_OTHER_START,
	CODE_IS_SAME,
};

// All that matters of the entries so far for the addresses still to come.
struct open_entries {
	struct listed_code longest; // The one that ends last.
	const char *untiered_name;  // Its; NULL until it is needed.
	// The last end among the entries that differ from it by at least so much.
	uint64_t rival_end[CODE_IS_SAME];
};

struct undated_code {
	VECTOR(struct code_piece) pieces; // In order, and apart.
	struct arena names;
	uint64_t done; // All pieces below this address have been made.
	struct open_entries functions, regions;
};

void undated_code_deinit(struct undated_code *code);

// Entries must come in the order of their starts.
void undated_code_add(struct undated_code *code, struct listed_code entry);
void undated_code_finish(struct undated_code *code);

// NULL if no entry holds the address.
const struct code_piece *undated_code_find(const struct undated_code *code, uint64_t address);
