// Starts to bring memory into the CPU's cache. The address need not be valid.
#pragma once

static inline void prefetch(const void *address)
{
	__builtin_prefetch(address);
	// To gcc a prefetch is no effect, and it drops calls to a function that has no other.
	__asm__ volatile("");
}
