#include "base/lasting_text.h"

#include <glib.h>
#include <pthread.h>

const char *lasting_text(const char *text)
{
	// GLib has a lock of its own, which ThreadSanitizer cannot see.
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	// The sites of one function are named in a row, on all workers at once.
	static _Thread_local const char *kept;
	if (g_strcmp0(text, kept) == 0)
		return kept;
	pthread_mutex_lock(&lock);
	kept = g_intern_string(text);
	pthread_mutex_unlock(&lock);
	return kept;
}
