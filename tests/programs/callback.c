// A known chain that passes through libc:
//   main > outer > middle (inlined) > search > bsearch > compare > leaf
// The functions are exported, so that with -rdynamic their names survive `strip`.
#include "busy.h"

REAL_FUNCTION void leaf(void)
{
	burn(20000);
}

REAL_FUNCTION int compare(const void *key, const void *item)
{
	leaf();
	return *(const int *)key - *(const int *)item;
}

REAL_FUNCTION void search(int key)
{
	static const int items[] = { 1, 2, 3, 5, 8, 13, 21 };
	// Through a pointer, or glibc's header would supply an inline copy.
	__typeof__(bsearch) *volatile libc_bsearch = bsearch;
	libc_bsearch(&key, items, sizeof(items) / sizeof(*items), sizeof(*items), compare);
	STAY_ON_STACK();
}

INLINED void middle(int key)
{
	search(key);
	STAY_ON_STACK();
}

REAL_FUNCTION void outer(int key)
{
	middle(key);
}

int main(int argc, char **argv)
{
	for (int key = 0; has_time(wanted_ms(argc, argv)); key++)
		outer(key % 22);
	return 0;
}
