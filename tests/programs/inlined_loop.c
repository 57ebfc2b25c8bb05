// Spends its time in main > outer > inner, which is inlined.
#include "busy.h"

static volatile long counter;

__attribute__((always_inline)) static inline void inner(void)
{
	for (long i = 0; i < 200000; i++)
		counter += i;
}

REAL_FUNCTION void outer(void)
{
	inner();
}

int main(int argc, char **argv)
{
	while (has_time(wanted_ms(argc, argv)))
		outer();
	return 0;
}
