// Recordings and tools for the tests of profiles for compilers.
#pragma once

#include "support/command.h"
#include "support/given.h"

#define CLANG_FLAGS "-O2 -g -fdebug-info-for-profiling"
#define BASE 0x400000

// The path of one of BOLT's programs, or skips the test.
const char *require_bolt(const char *program);
// Of tests/programs/stepper.c, built once for all tests.
const char *stepper_path(void);
// Builds biased.c as "program", and writes all of its branches to perf.data.
void step_through(const char *compiler, const char *flags);

// Maps it at BASE.
void given_program(const char *path, const char *build_id, int32_t pid);
void given_samples(uint64_t address, int count, int32_t pid);
