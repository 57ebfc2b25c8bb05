// Frames whose size depends on the length of SVE's vectors: main > outer > middle > leaf
// One call in two comes from a handler: outer > raise > (signal) > on_signal > middle > leaf
#include <arm_sve.h>
#include <signal.h>

#include "busy.h"

REAL_FUNCTION void leaf(void *vector)
{
	(void)vector;
	burn(20000);
}

REAL_FUNCTION void middle(void)
{
	svint64_t first = svdup_s64(1), second = svdup_s64(2);
	leaf(&first);
	leaf(&second);
}

REAL_FUNCTION void on_signal(int number)
{
	(void)number;
	middle();
	STAY_ON_STACK();
}

REAL_FUNCTION void outer(void)
{
	svint64_t kept = svdup_s64(3);
	middle();
	raise(SIGUSR1);
	__asm__ volatile("" : : "r"(&kept) : "memory");
}

int main(int argc, char **argv)
{
	signal(SIGUSR1, on_signal);
	while (has_time(wanted_ms(argc, argv)))
		outer();
	return 0;
}
