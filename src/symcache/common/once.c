#include "symcache/common/once.h"

#include "symcache/common/helping.h"

static bool advance(struct once *once, unsigned char from, unsigned char to)
{
	return atomic_compare_exchange_strong(&once->state, &from, to);
}

static bool is_done(void *once)
{
	return once_is_done(once);
}

bool once_claim_or_wait(struct once *once)
{
	if (advance(once, ONCE_NEW, ONCE_RUNNING))
		return true;
	advance(once, ONCE_RUNNING, ONCE_AWAITED);
	help_until(is_done, once);
	return false;
}

void once_end(struct once *once)
{
	if (atomic_exchange(&once->state, ONCE_DONE) == ONCE_AWAITED)
		wake_helpers();
}
