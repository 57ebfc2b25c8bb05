// Made-up samples of a program in x86-64 assembly, whose labels name the places in its code.
#pragma once

#include "support/given.h"
#include "support/stacks.h"

#define STACK_BASE 0x7ffe00000000 // A stack pointer for such samples.

// Links `source` as "program", and starts a recording with stack copies in which it is mapped.
// The macro `function NAME` starts a function and `end NAME` ends it.
void given_assembled_program(const char *source, uint32_t stack_copy_size);
// The same, with an index of its unwind table.
void given_indexed_program(const char *source, uint32_t stack_copy_size);
// The run-time address of a label.
uint64_t label(const char *name);
