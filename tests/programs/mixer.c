// A hot loop with inlined code, and a second one. The arguments are their millions of rounds.
#include <stdlib.h>

static inline __attribute__((always_inline)) unsigned mix(unsigned x)
{
	return (x ^ (x >> 7)) * 2654435761U;
}

__attribute__((noinline)) unsigned stir(long rounds)
{
	unsigned state = 1;
	for (long i = 0; i < rounds; i++)
		state = mix(state) + (unsigned)i;
	return state;
}

__attribute__((noinline)) unsigned square(long rounds)
{
	unsigned state = 3;
	for (long i = 0; i < rounds; i++)
		state = state * state + (unsigned)i;
	return state;
}

int main(int count, char **arguments)
{
	return count != 3 ||
	       stir(atol(arguments[1]) * 1000000) + square(atol(arguments[2]) * 1000000) == 7;
}
