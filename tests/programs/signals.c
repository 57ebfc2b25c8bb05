// Signal handlers, one on top of the other:
//   main > interrupted > raise > (signal) on_first > raise > (signal) on_second > leaf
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
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_first }, NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = on_second }, NULL);
	while (has_time(wanted_ms(argc, argv)))
		interrupted();
	return 0;
}
