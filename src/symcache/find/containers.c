#include "symcache/find/containers.h"

#include <glib.h>
#include <string.h>
#include <sys/stat.h>

#include "symcache/common/files.h"

// Processes see the same files if they share both a mount namespace and a root.
static char *view_of(const char *process)
{
	g_autofree char *root = g_strdup_printf("/proc/%s/root/", process);
	g_autofree char *mounts = g_strdup_printf("/proc/%s/ns/mnt", process);
	struct stat of_root, of_mounts;
	if (stat(root, &of_root) || stat(mounts, &of_mounts))
		return NULL;
	return g_strdup_printf("%ju %ju %ju", (uintmax_t)of_mounts.st_ino,
			       (uintmax_t)of_root.st_dev, (uintmax_t)of_root.st_ino);
}

static char **list_roots(void)
{
	g_autoptr(GStrvBuilder) roots = g_strv_builder_new();
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
	g_hash_table_add(seen, view_of("self") ?: g_strdup(""));
	for (const char *process; processes && (process = g_dir_read_name(processes));) {
		char *view = g_ascii_isdigit(process[0]) ? view_of(process) : NULL;
		if (view && g_hash_table_add(seen, view)) {
			g_autofree char *root = g_strdup_printf("/proc/%s/root", process);
			g_strv_builder_add(roots, root);
		}
	}
	return g_strv_builder_end(roots);
}

const char *const *containers_roots(struct containers *containers)
{
	if (once_begin(&containers->listed)) {
		containers->roots = list_roots();
		once_end(&containers->listed);
	}
	return (const char *const *)containers->roots;
}

void containers_deinit(struct containers *containers)
{
	g_strfreev(containers->roots);
}

char *container_perf_map_path(int32_t pid)
{
	size_t size;
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
	g_autofree char *status = read_regular_file(path, &size);
	char *line = status ? strstr(status, "\nNStgid:\t") : NULL;
	if (!line)
		return NULL;
	*strchrnul(line + 1, '\n') = 0;
	// The last of its ids is the one that the process itself sees.
	return g_strdup_printf("/proc/%d/root/tmp/perf-%s.map", pid, strrchr(line, '\t') + 1);
}
