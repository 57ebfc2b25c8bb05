#include "base/run/input_end.h"

#include <glib.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

static int alarm_fd; // Set before `watchers` first rises, and never closed.
static atomic_uint watchers;
static atomic_bool was_requested;

int input_end_watch(void)
{
	static gsize is_made;
	if (g_once_init_enter(&is_made)) {
		alarm_fd = eventfd(0, EFD_CLOEXEC);
		g_once_init_leave(&is_made, true);
	}
	watchers++;
	return alarm_fd;
}

void input_end_unwatch(void)
{
	watchers--;
}

bool input_end_is_possible(void)
{
	return watchers && !was_requested;
}

bool input_end_request(void)
{
	return watchers && !atomic_exchange(&was_requested, true) &&
	       eventfd_write(alarm_fd, 1) == 0;
}

bool input_end_was_requested(void)
{
	return was_requested;
}
