// What a Go program's file tells of the code that it will run.
// Threads: any.
#pragma once

#include <stdbool.h>

struct go_program {
	bool keeps_frame_pointers; // All of it: it is Go, without C, for a CPU on which Go does so.
	bool starts_programs;
};

// All false for any other file.
struct go_program go_program_examine(const char *path);
