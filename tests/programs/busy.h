// What the test programs share. Each keeps the CPU busy for argv[1] milliseconds of CPU time.
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <time.h>

// A function that stays one: not inlined, and not cloned under another name.
#ifdef __clang__
#define REAL_FUNCTION __attribute__((noinline))
#else
#define REAL_FUNCTION __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

// After a call, this keeps it from becoming a jump, which would leave no frame.
#define STAY_ON_STACK() __asm__ volatile("" ::: "memory")

INLINED void burn(int rounds)
{
	for (volatile int i = 0; i < rounds; i = i + 1)
		continue;
}

INLINED long wanted_ms(int argc, char **argv)
{
	return argc > 1 ? strtol(argv[1], NULL, 10) : 50;
}

// Whether the calling thread has yet to use that much CPU time.
INLINED bool has_time(long ms)
{
	struct timespec used;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000 < ms;
}
