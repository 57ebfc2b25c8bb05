// The program that `make demo` profiles: it counts primes, and then twin primes.
// The compiler inlines the small functions, and the call graph shows them all the same.
#include <stdbool.h>
#include <stdio.h>

#define LIMIT 1500000

static inline bool has_odd_divisor(unsigned number)
{
	for (unsigned divisor = 3; divisor * divisor <= number; divisor += 2)
		if (number % divisor == 0)
			return true;
	return false;
}

static inline bool is_prime(unsigned number)
{
	return number == 2 || (number > 2 && number % 2 != 0 && !has_odd_divisor(number));
}

static inline bool starts_twins(unsigned number)
{
	return is_prime(number) && is_prime(number + 2);
}

__attribute__((noinline)) unsigned count_primes(unsigned limit)
{
	unsigned count = 0;
	for (unsigned number = 0; number < limit; number++)
		count += is_prime(number);
	return count;
}

__attribute__((noinline)) unsigned count_twins(unsigned limit)
{
	unsigned count = 0;
	for (unsigned number = 0; number < limit; number++)
		count += starts_twins(number);
	return count;
}

int main(void)
{
	printf("Below %d there are %u primes and %u pairs of twin primes.\n", LIMIT,
	       count_primes(LIMIT), count_twins(LIMIT));
	return 0;
}
