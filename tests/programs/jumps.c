// Jumps between frames and stacks as fast as it can, in the way that argv[2] names:
//   main > run > land > descend > leap > longjmp, and back to land
//   main > run > resume > swapcontext, and on its own stack fiber > suspend > swapcontext
//   main > run > restart > descend > leap > setcontext, and back to restart
#define _GNU_SOURCE 1
#include <setjmp.h>
#include <string.h>
#include <ucontext.h>

#include "busy.h"

static enum {
	LONG_JUMP,
	BUILTIN_JUMP,
	SET_CONTEXT
} way;
static jmp_buf landing;
static void *builtin_landing[5];
static ucontext_t outside, inside;

REAL_FUNCTION void leap(void)
{
	if (way == LONG_JUMP)
		longjmp(landing, 1);
	if (way == BUILTIN_JUMP)
		__builtin_longjmp(builtin_landing, 1);
	setcontext(&outside);
	STAY_ON_STACK();
}

REAL_FUNCTION void descend(void)
{
	leap();
	STAY_ON_STACK();
}

REAL_FUNCTION void land(void)
{
	if (way == LONG_JUMP ? !setjmp(landing) : !__builtin_setjmp(builtin_landing))
		descend();
	STAY_ON_STACK();
}

REAL_FUNCTION void restart(void)
{
	volatile bool has_jumped = false;
	getcontext(&outside);
	if (!has_jumped) {
		has_jumped = true;
		descend();
	}
	STAY_ON_STACK();
}

REAL_FUNCTION void suspend(void)
{
	swapcontext(&inside, &outside);
	STAY_ON_STACK();
}

REAL_FUNCTION void fiber(void)
{
	suspend();
	STAY_ON_STACK();
}

// The fiber starts, is suspended, goes on and ends.
REAL_FUNCTION void resume(void)
{
	static char stack[1 << 18];
	inside.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) / 2 };
	inside.uc_link = &outside;
	makecontext(&inside, fiber, 0);
	swapcontext(&outside, &inside);
	swapcontext(&outside, &inside);
	STAY_ON_STACK();
}

REAL_FUNCTION void run(void (*round)(void))
{
	for (int i = 0; i < 10000; i++)
		round();
}

int main(int argc, char **argv)
{
	way = !strcmp(argv[2], "longjmp")   ? LONG_JUMP
	      : !strcmp(argv[2], "builtin") ? BUILTIN_JUMP
					    : SET_CONTEXT;
	getcontext(&inside);
	while (has_time(wanted_ms(argc, argv)))
		run(way != SET_CONTEXT ? land : !strcmp(argv[2], "setcontext") ? restart : resume);
	return 0;
}
