// Frames of awkward shapes around very short functions, so that many samples land in prologues,
// epilogues, PLT stubs and the vdso:
//   main > realigned > variable_size > many_registers > tiny, strlen, clock_gettime
#include <string.h>

#include "busy.h"

#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

REAL_FUNCTION long tiny(long value)
{
	return value + 1;
}

REAL_FUNCTION long many_registers(const char *text, long a)
{
	long b = tiny(a);
	long c = tiny(b);
	long d = tiny(c);
	long e = (long)strlen(text);
	struct timespec now = { 0 };
	if (a % 4 == 0)
		clock_gettime(CLOCK_MONOTONIC, &now);
	return tiny(now.tv_nsec) ^ (a * b + c * d + e);
}

REAL_FUNCTION long variable_size(long value)
{
	char text[value % 200 + 1];
	text[0] = '\0';
	ESCAPE(text);
	return many_registers(text, value) + 1;
}

// With both an aligned and a variable-sized array, gcc describes the frame by an expression.
REAL_FUNCTION long realigned(long value)
{
	_Alignas(64) char aligned[64];
	char variable[value % 50 + 1];
	ESCAPE(aligned);
	ESCAPE(variable);
	return variable_size(value) + 1;
}

int main(int argc, char **argv)
{
	while (has_time(wanted_ms(argc, argv)))
		for (long i = 0; i < 5000; i++)
			realigned(i);
	return 0;
}
