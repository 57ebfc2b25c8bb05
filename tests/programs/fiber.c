// A known chain on a stack of its own: fiber > leaf
#include <ucontext.h>

#include "busy.h"

static long ms;

REAL_FUNCTION void leaf(void)
{
	burn(20000);
}

REAL_FUNCTION void fiber(void)
{
	while (has_time(ms))
		leaf();
}

int main(int argc, char **argv)
{
	static char stack[1 << 18];
	ucontext_t caller, callee;
	ms = wanted_ms(argc, argv);
	getcontext(&callee);
	callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	callee.uc_link = &caller;
	makecontext(&callee, fiber, 0);
	return swapcontext(&caller, &callee);
}
