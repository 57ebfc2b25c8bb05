// Signal handlers, one on top of the other:
//   main > interrupted > raise > (signal) on_first > raise > (signal) on_second > leaf
// With -DOWN_STACK, they run on a stack of their own.
#include <signal.h>

#include "busy.h"

REAL_FUNCTION void leaf(void)
{
	burn(20000);
}

REAL_FUNCTION void on_second(int number)
{
	(void)number;
	leaf();
	STAY_ON_STACK();
}

REAL_FUNCTION void on_first(int number)
{
	(void)number;
	raise(SIGUSR2);
	STAY_ON_STACK();
}

REAL_FUNCTION void interrupted(void)
{
	raise(SIGUSR1);
	STAY_ON_STACK();
}

int main(int argc, char **argv)
{
#ifdef OWN_STACK
	static char stack[1 << 18];
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
#endif
	// On i386, SA_SIGINFO chooses between two kinds of signal frame.
	struct sigaction first = { .sa_handler = on_first, .sa_flags = SA_ONSTACK };
	struct sigaction second = { .sa_handler = on_second, .sa_flags = SA_SIGINFO };
	sigaction(SIGUSR1, &first, NULL);
	sigaction(SIGUSR2, &second, NULL);
	while (has_time(wanted_ms(argc, argv)))
		interrupted();
	return 0;
}
