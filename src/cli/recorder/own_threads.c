#include "cli/recorder/own_threads.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

#define PERFS_ID "@PERFPID"	      // As wide as any id.
#define HOST_PID_NAMESPACE 0xEFFFFFFC // The kernel's PROC_PID_INIT_INO.
#define MOST_RANGES 32		      // The kernel takes a page of text.

static bool has_host_ids(void)
{
	struct stat space;
	return stat("/proc/self/ns/pid", &space) == 0 && space.st_ino == HOST_PID_NAMESPACE;
}

static void append_range(GString *test, const char *field, int64_t first, int64_t last)
{
	g_string_append_printf(test, " && (%s < %d || %s > %d)", field, (int)first, field,
			       (int)last);
}

// Threads are listed as they were started, and so mostly have consecutive ids.
static char *is_not_ours(const char *field)
{
	GString *test = g_string_new(NULL);
	g_string_printf(test, "%s != " PERFS_ID, field);
	g_autoptr(GDir) threads = g_dir_open("/proc/self/task", 0, NULL);
	int64_t first = 0, last = 0;
	for (unsigned ranges = 0; threads && ranges < MOST_RANGES;) {
		const char *name = g_dir_read_name(threads);
		int64_t id = name ? g_ascii_strtoll(name, NULL, 10) : 0;
		if (first && id != last + 1) {
			append_range(test, field, first, last);
			ranges++;
			first = 0;
		}
		if (!name)
			break;
		first = first ?: id;
		last = id;
	}
	return g_string_free(test, FALSE);
}

char *own_threads_switch_filter(void)
{
	g_autofree char *from = is_not_ours("prev_pid"), *to = is_not_ours("next_pid");
	return has_host_ids() ? g_strdup_printf("(%s) || (next_pid != 0 && %s)", from, to) : NULL;
}

char *own_threads_waking_filter(void)
{
	return has_host_ids() ? is_not_ours("pid") : NULL;
}

void own_threads_fill_in(char **words, pid_t perf)
{
	for (; *words; words++)
		for (char *place; (place = strstr(*words, PERFS_ID));)
			for (int i = sizeof(PERFS_ID) - 1, rest = perf; i--; rest /= 10)
				place[i] = (char)(rest ? '0' + rest % 10 : ' ');
}
