#include "base/files/consulted_files.h"

#include <glib.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "base/threads/timings.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *lines; // A set. A file that changes meanwhile is in it twice.

void consulted_files_start(void)
{
	lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

bool consulted_files_are_noted(void)
{
	return lines != NULL;
}

static char *describe(const char *path)
{
	g_autofree char *escaped = g_strescape(path, NULL);
	struct stat file;
	// A link under --symfs leads elsewhere than it would for us.
	if (stat(path, &file) != 0 && lstat(path, &file) != 0)
		return g_strdup_printf("absent\t%s", escaped);
	// ctime exposes `cp -p`. debuginfod touches its files at each use, but they are read-only.
	int64_t changed_ns = file.st_mode & S_IWUSR ? nanoseconds_of(file.st_ctim) : 0;
	return g_strdup_printf("%o %ju %jd %jd %jd\t%s", file.st_mode, (uintmax_t)file.st_ino,
			       (intmax_t)file.st_size, (intmax_t)nanoseconds_of(file.st_mtim),
			       (intmax_t)changed_ns, escaped);
}

void consulted_files_add_line(const char *line)
{
	if (!lines)
		return;
	pthread_mutex_lock(&lock);
	g_hash_table_add(lines, g_strdup(line));
	pthread_mutex_unlock(&lock);
}

void consulted_files_add(const char *path)
{
	// The kernel's files are those of one machine at one moment.
	if (!lines || g_str_has_prefix(path, "/proc/") || g_str_has_prefix(path, "/sys/"))
		return;
	g_autofree char *line = describe(path);
	consulted_files_add_line(line);
}

char *consulted_files_end(void)
{
	g_autofree char **all = (char **)g_hash_table_get_keys_as_array(lines, NULL);
	char *text = g_strjoinv("\n", all);
	g_clear_pointer(&lines, g_hash_table_unref);
	return text;
}

// A file also comes or goes with any folder or link on the way to it.
static bool was_touched_since(const char *path, time_t since)
{
	g_autofree char *prefix = g_canonicalize_filename(path, NULL);
	for (char *end = prefix + strlen(prefix); end; end = strrchr(prefix, '/')) {
		*end = 0;
		struct stat own = { 0 }, target = { 0 };
		if (lstat(*prefix ? prefix : "/", &own) == 0)
			stat(prefix, &target);
		if (MAX(own.st_ctime, target.st_ctime) >= since)
			return true;
	}
	return false;
}

bool consulted_file_has_changed(const char *line, time_t since)
{
	const char *tab = strchr(line, '\t');
	if (!tab)
		return true;
	g_autofree char *path = g_strcompress(tab + 1);
	g_autofree char *now = describe(path);
	return strcmp(now, line) != 0 && was_touched_since(path, since);
}
