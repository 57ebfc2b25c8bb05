// A sync in the background takes the kernel's only report of a failure, so it must pass that on.
#include <errno.h>
#include <unistd.h>

#include "base/files/early_sync.h"
#include "support/test.h"

TEST(failure_in_the_background_is_reported)
{
	int ends[2]; // A pipe cannot be synced.
	ck_assert_int_eq(pipe(ends), 0);
	SCOPED(error_destroy) struct error *err = NULL;
	// The thread may be told to finish before it has begun, so it gets ever more time.
	for (gulong microseconds = 1000; !err; microseconds *= 2) {
		struct early_sync *sync = early_sync_create(ends[1]);
		early_sync_add(sync, (size_t)1 << 30);
		g_usleep(microseconds);
		err = early_sync_finish(sync);
	}
	ck_assert_str_eq(err->message, g_strerror(EINVAL));
	close(ends[0]);
	close(ends[1]);
}
