// A JVM writes its perf map at one moment, and lists only the code that it has then. Where it frees
// code, one address is several functions' in turn, and the map names them all after one.
//
// A frame that lies between the map's entries is of such code. The last of those before the dump
// and the first after it bound the time in which the map is right. Outside that time a method is
// known by its addresses: other code would hardly have been met at the very same bytes.
//
//	between the entries:    x     x       x             dump
//	a method's addresses:     a  a    b c    b      c
//	shown as:                 ambiguous|---------- its name ----------
//
// Threads: any; it only computes.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/code/doubted_code.h"

// A sampled or return address of one process, and when it was met.
struct met_address {
	uint64_t method_start, method_size; // Zeros between the entries.
	uint64_t first, last;
	bool is_first_after_dump, is_last_after_dump;
};

// Appends to a list of struct doubted_code, and sorts `addresses`.
void freed_code_find_doubts(int32_t pid, struct met_address *addresses, size_t count,
			    GArray *doubts);
