// Spends a moment in a copy of its own code, in anonymous memory at 0x10000000.
#include <string.h>
#include <sys/mman.h>

#define SIZE 256

static void count_down(long count)
{
	while (count--)
		__asm__ volatile("");
}

int main(void)
{
	char *copy = mmap((void *)0x10000000, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	if (copy == MAP_FAILED)
		return 1;
	void (*volatile original)(long) = count_down;
	memcpy(copy, (const void *)original, SIZE);
	__builtin___clear_cache(copy, copy + SIZE);
	((void (*)(long))copy)(200000000);
	return 0;
}
