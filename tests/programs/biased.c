// Branches whose bias only a profile can tell, and the shapes of code that a profile must get
// right: inlined calls, a loop, a switch that falls through, calls by pointer and of a library.
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile unsigned sink;

static NOINLINE unsigned often(unsigned x)
{
	return sink = x * 3;
}

NOINLINE unsigned seldom(unsigned x)
{
	return sink = x + 7;
}

static inline unsigned mix(unsigned x)
{
	sink = x;
	return x ^ (sink >> 3);
}

NOINLINE unsigned choose(unsigned x)
{
	unsigned result;
	if (x % 16) {
		result = often(x);
		sink += result;
	} else {
		result = seldom(x);
		sink -= mix(result);
	}
	return mix(result);
}

NOINLINE void dispatch(unsigned x)
{
	switch (x % 8) {
	case 0:
		sink += 1;
		break;
	case 1:
		sink *= 3;
		// Falls through.
	case 2: // Never jumped to.
		sink ^= 5;
		break;
	case 3:
		sink -= often(x);
		// Falls through.
	case 4:
		sink <<= 1;
		break;
	case 5:
		sink |= 9;
		break;
	}
}

unsigned (*volatile handlers[])(unsigned) = { often, often, often, seldom };

// Not by raise(): llvm-profgen 14 loses the run after a return from a library.
static inline void start_stepper(void)
{
#ifdef __x86_64__
	long call = SYS_kill, pid = getpid();
	__asm__ volatile("syscall" : "+a"(call) : "D"(pid), "S"(SIGURG) : "rcx", "r11", "memory");
#endif
}

int main(int argc, char **argv)
{
	unsigned rounds = argc > 1 ? (unsigned)atoi(argv[1]) : 160;
	start_stepper();
	for (unsigned i = 0; i < rounds; i++) {
		choose(i);
		dispatch(i % 8 == 2 ? 1 : i);
		sink += handlers[i % 4](i);
		for (unsigned j = 0; j < i % 11; j++)
			sink += j;
#ifdef CALLS_LIBRARY
		if (i % 32 == 0)
			sink += (unsigned)rand();
#endif
	}
	return 0;
}
