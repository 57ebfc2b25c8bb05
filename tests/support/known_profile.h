// A small made-up recording whose totals are round, and whose names are awkward.
//
//	cpu-clock, 100 ms in all:
//	first second   server      main > parse                  30 ms
//	               server      main > parse > sys_read       10 ms, in the kernel
//	second second  server      main > walk > walk > walk     10 ms
//	               ODD_THREAD  main > render > ODD_FUNCTION  40 ms, in samples of 2 ms
//	               ODD_THREAD  main > render > [lib.so]      10 ms, without a name
//	page-faults, 35 in all: server, in lib.so, with an incomplete stack
#pragma once

#include "support/toy.h"

#define ODD_THREAD "[a;b] </script>&\""
#define ODD_FUNCTION "f::<[u8; 2]> <!--<img src=x>"

// `parse` has `parse_ms` of its own, in place of 30.
void write_known_profile(const char *path, unsigned parse_ms);
// 4,000 seeded stacks of many threads. Writes perf.data, and returns the sum of its periods.
uint64_t write_random_profile(void);
// Samples tests/programs/inlined_loop.c.
void record_inlining_program(const char *path);
