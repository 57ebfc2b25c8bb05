#include "base/warnings.h"

#include <inttypes.h>
#include <pthread.h>

struct warnings {
	pthread_mutex_t lock; // Guards the rest.
	GTree *counts;	      // Text to uint64_t, which is 0 for a warning without a count.
	bool damage;
};

static int compare_texts(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return g_strcmp0(a, b);
}

struct warnings *warnings_create(void)
{
	struct warnings *warnings = g_new0(struct warnings, 1);
	pthread_mutex_init(&warnings->lock, NULL);
	warnings->counts = g_tree_new_full(compare_texts, NULL, g_free, g_free);
	return warnings;
}

void warnings_destroy(struct warnings *warnings)
{
	g_tree_destroy(warnings->counts);
	pthread_mutex_destroy(&warnings->lock);
	g_free(warnings);
}

static void note(struct warnings *warnings, enum warning_kind kind, uint64_t count, char *text)
{
	pthread_mutex_lock(&warnings->lock);
	const uint64_t *earlier = g_tree_lookup(warnings->counts, text);
	count += earlier ? *earlier : 0;
	g_tree_insert(warnings->counts, text, g_memdup2(&count, sizeof(count)));
	warnings->damage |= kind == WARNING_DAMAGE;
	pthread_mutex_unlock(&warnings->lock);
}

void warnings_add(struct warnings *warnings, enum warning_kind kind, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	note(warnings, kind, 0, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

void warnings_count(struct warnings *warnings, enum warning_kind kind, uint64_t count,
		    const char *format, ...)
{
	if (!count)
		return;
	va_list arguments;
	va_start(arguments, format);
	note(warnings, kind, count, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

bool warnings_tell_of_damage(struct warnings *warnings)
{
	pthread_mutex_lock(&warnings->lock);
	bool damage = warnings->damage;
	pthread_mutex_unlock(&warnings->lock);
	return damage;
}

static gboolean add_line(void *text, void *count, void *lines)
{
	uint64_t times = *(const uint64_t *)count;
	g_ptr_array_add(lines, times ? g_strdup_printf("%s: %" PRIu64, (const char *)text, times)
				     : g_strdup(text));
	return FALSE;
}

char **warnings_lines(struct warnings *warnings)
{
	GPtrArray *lines = g_ptr_array_new();
	pthread_mutex_lock(&warnings->lock);
	g_tree_foreach(warnings->counts, add_line, lines);
	pthread_mutex_unlock(&warnings->lock);
	g_ptr_array_add(lines, NULL);
	return (char **)g_ptr_array_free(lines, FALSE);
}
