// Whether write_fully() has been given anything for standard output. Until then, another program
// can still answer in our place.
// Threads: any may note a write, and ask.
#pragma once

#include <stdbool.h>

void standard_output_note_write(void);
bool standard_output_was_written(void);
