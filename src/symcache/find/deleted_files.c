#include "symcache/find/deleted_files.h"

#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "symcache/common/files.h"

#define DELETED_SUFFIX " (deleted)"

// The fields of a line of /proc/PID/maps.
enum {
	RANGE,
	PROTECTION,
	OFFSET,
	DEVICE,
	INODE,
	PATH,
	FIELD_COUNT
};

char *path_before_deletion(const char *path)
{
	bool is_deleted = g_str_has_suffix(path, DELETED_SUFFIX);
	return g_strndup(path, strlen(path) - (is_deleted ? strlen(DELETED_SUFFIX) : 0));
}

// Only root may follow the links in map_files. A process's owner may still reach its program.
static char *way_to(const char *process, const char *range, const char *path)
{
	char *end;
	uintmax_t start = g_ascii_strtoull(range, &end, 16);
	g_autofree char *mapped = g_strdup_printf("/proc/%s/map_files/%jx-%jx", process, start,
						  (uintmax_t)g_ascii_strtoull(end + 1, NULL, 16));
	if (!access(mapped, R_OK))
		return g_steal_pointer(&mapped);
	g_autofree char *program = g_strdup_printf("/proc/%s/exe", process);
	g_autofree char *target = g_file_read_link(program, NULL);
	return g_strcmp0(target, path) == 0 ? g_steal_pointer(&program) : NULL;
}

static void add_mapping(struct deleted_files *files, const char *process, const char *line)
{
	g_auto(GStrv) fields = g_strsplit(line, " ", FIELD_COUNT);
	if (g_strv_length(fields) < FIELD_COUNT || !strchr(fields[PROTECTION], 'x'))
		return;
	g_autofree char *path = path_before_deletion(g_strchug(fields[PATH]));
	GHashTable *ways = g_hash_table_lookup(files->by_path, path);
	if (!ways) {
		ways = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
		g_hash_table_insert(files->by_path, g_steal_pointer(&path), ways);
	}
	g_autofree char *key = g_strjoin(" ", fields[DEVICE], fields[INODE], NULL);
	char *way = g_hash_table_contains(ways, key) ? NULL
						     : way_to(process, fields[RANGE], fields[PATH]);
	if (way)
		g_hash_table_insert(ways, g_steal_pointer(&key), way);
}

static void add_process(struct deleted_files *files, const char *process)
{
	size_t size;
	g_autofree char *path = g_strdup_printf("/proc/%s/maps", process);
	g_autofree char *maps = read_regular_file(path, &size);
	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));)
		if (g_str_has_suffix(line, DELETED_SUFFIX))
			add_mapping(files, process, line);
}

GList *deleted_files_at(struct deleted_files *files, const char *path)
{
	if (once_begin(&files->listed)) {
		files->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						       (GDestroyNotify)g_hash_table_unref);
		g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
		for (const char *process; processes && (process = g_dir_read_name(processes));)
			if (g_ascii_isdigit(process[0]))
				add_process(files, process);
		once_end(&files->listed);
	}
	GHashTable *ways = g_hash_table_lookup(files->by_path, path);
	return ways ? g_hash_table_get_values(ways) : NULL;
}

void deleted_files_deinit(struct deleted_files *files)
{
	g_clear_pointer(&files->by_path, g_hash_table_unref);
}
