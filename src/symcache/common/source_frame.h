// A function at an address, and the place in its source.
#pragma once

#include <stdint.h>

#include "base/code/declaration.h"
#include "base/vector.h"

struct source_frame {
	const char *name; // Demangled as the options say. NULL if no function holds the site.
	const char *file; // NULL without `lines`, or if unknown.
	uint32_t line;
	uint32_t start_line;		       // Where the function is declared; 0 if unknown.
	const struct declaration *declaration; // Of the function. NULL if unknown.
};

struct source_frames {
	VECTOR(struct source_frame) list;
};
