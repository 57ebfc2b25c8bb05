// A function at an address, and the place in its source, in the terms of compilers' profiles.
#pragma once

#include <stdint.h>

#include "base/vector.h"

struct compiler_frame {
	const char *name;    // The linkage name, else the plain one, else NULL.
	uint32_t start_line; // Where the function is declared; 0 if unknown.
	uint32_t line, discriminator;
};

struct compiler_frames {
	VECTOR(struct compiler_frame) list;
};
