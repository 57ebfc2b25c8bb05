// Needs no C library, so it builds for any CPU: as a library, a kernel or a kernel's module.
extern void imported(int);
volatile int counter;

static inline __attribute__((always_inline)) void bump(void)
{
	counter++;
}

__attribute__((noinline)) void first(void)
{
	bump();
}

__attribute__((noinline)) void second(int count)
{
	for (int i = 0; i < count; i++) {
		imported(i);
		bump();
	}
}
