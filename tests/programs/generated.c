// x86-64 code without a frame, made at run time: main > outer > direct > (generated) > leaf
// With TAIL_CALL, direct() gets there by way of a function that ends in a jump.
#include <string.h>
#include <sys/mman.h>

#include "busy.h"

// push %rbx; sub $16, %rsp; mov $2000, %ecx; 1: dec %ecx; jnz 1b; call *%rdi; add $16, %rsp;
// pop %rbx; ret
static const char code[] = "\x53\x48\x83\xec\x10\xb9\xd0\x07\0\0\xff\xc9\x75\xfc\xff\xd7"
			   "\x48\x83\xc4\x10\x5b\xc3";
static void (*generated)(void (*)(void));

REAL_FUNCTION void leaf(void)
{
	burn(1000);
}

REAL_FUNCTION void jump(void)
{
	generated(leaf);
}

REAL_FUNCTION void direct(void)
{
	volatile char locals[64];
	locals[0] = 0;
#ifdef TAIL_CALL
	jump();
#else
	generated(leaf);
#endif
	locals[1] = locals[0];
}

REAL_FUNCTION void outer(void)
{
	for (int i = 0; i < 1000; i++)
		direct();
}

int main(int argc, char **argv)
{
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	generated = memcpy(page, code, sizeof(code));
	while (has_time(wanted_ms(argc, argv)))
		outer();
	return 0;
}
