#include "base/lasting_text.h"

#include <glib.h>
#include <pthread.h>

const char *lasting_text(const char *text)
{
	// GLib has a lock of its own, which ThreadSanitizer cannot see.
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&lock);
	const char *kept = g_intern_string(text);
	pthread_mutex_unlock(&lock);
	return kept;
}
