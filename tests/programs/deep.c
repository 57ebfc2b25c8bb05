// Recursion to a changing depth, with large frames, so that the stack often outgrows its copy:
//   main > recurse (1 to 60 times, 300 bytes each) > leaf
#include "busy.h"

REAL_FUNCTION void leaf(void)
{
	burn(5000);
}

REAL_FUNCTION void recurse(int depth)
{
	char ballast[288];
	if (depth > 0)
		recurse(depth - 1);
	else
		leaf();
	__asm__ volatile("" : : "r"(ballast) : "memory");
}

int main(int argc, char **argv)
{
	for (int i = 0; has_time(wanted_ms(argc, argv)); i++)
		recurse(i % 60);
	return 0;
}
