// A program in which most functions have no unwind table, each with another kind of frame.
#pragma once

#include "support/assembled.h"

#define JIT 0x20000000 // Free for generated code.

void given_program_without_cfi(void);
// Writes the recording and unwinds its last sample, as in "frameless < outer < _start: complete".
const char *last_outcome(void);
