// A library for plugin_host.c: run_plugin > WORK. -DWORK=NAME and -DFRAME_SIZE=N make it differ.
#include "busy.h"

#ifndef FRAME_SIZE
#define FRAME_SIZE 16
#endif

REAL_FUNCTION void WORK(void)
{
	char ballast[FRAME_SIZE];
	burn(20000);
	__asm__ volatile("" : : "r"(ballast) : "memory");
}

void run_plugin(void)
{
	WORK();
	STAY_ON_STACK();
}
