// Two functions with identical code, and one with two names. PART 1 and 2 are its halves, for a
// build from two units.
#define ROUNDS 10000000
#define TWIN(name)                                                                                 \
	static inline __attribute__((always_inline)) long inside_##name(long x)                    \
	{                                                                                          \
		return x * x + 3;                                                                  \
	}                                                                                          \
	__attribute__((noinline)) LINKAGE long name(long n)                                        \
	{                                                                                          \
		long x = n;                                                                        \
		while (n--)                                                                        \
			x = inside_##name(x);                                                      \
		return x;                                                                          \
	}

#ifndef LINKAGE
#define LINKAGE
#endif

#if PART != 2
TWIN(castor)
#else
long castor(long n);
#endif

#if PART != 1
TWIN(polydeuces)

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((noinline)) long real_name(long n)
{
	return n * n - 5;
}

long pseudonym(long n) __attribute__((alias("real_name")));
#ifdef __cplusplus
}
#endif

int main(int count, char **arguments)
{
	long n = (long)count * ROUNDS;
	return !arguments || castor(n) + polydeuces(n + 1) + real_name(n) + pseudonym(n + 1) == 7;
}
#endif
