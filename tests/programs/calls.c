// Spends its time in prologues and epilogues: main > outer > middle > inner
#include "busy.h"

REAL_FUNCTION void inner(void)
{
	volatile char locals[64];
	locals[0] = 0;
	locals[1] = locals[0];
}

REAL_FUNCTION void middle(void)
{
	volatile char locals[32];
	locals[0] = 0;
	inner();
	locals[1] = locals[0];
}

REAL_FUNCTION void outer(void)
{
	for (int i = 0; i < 10000; i++)
		middle();
}

int main(int argc, char **argv)
{
	while (has_time(wanted_ms(argc, argv)))
		outer();
	return 0;
}
