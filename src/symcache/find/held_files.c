#include "symcache/find/held_files.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/path_status.h"
#include "base/vector.h"
#include "symcache/common/files.h"
#include "symcache/elf/build_ids.h"
#include "symcache/find/deleted_files.h"

#define NOT_WORTH_HOLDING (-1)

struct held_files {
	pthread_mutex_t lock;
	GHashTable *by_key; // To a descriptor, or NOT_WORTH_HOLDING.
	VECTOR(int) descriptors;
	size_t most_descriptors;
};

struct held_files *held_files_create(void)
{
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max }) == 0)
		limit.rlim_cur = limit.rlim_max;
	struct held_files *files = g_new(struct held_files, 1);
	*files = (struct held_files){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.most_descriptors = limit.rlim_cur / 2,
	};
	return files;
}

void held_files_destroy(struct held_files *files)
{
	for (size_t i = 0; i < files->descriptors.count; i++)
		close(files->descriptors.items[i]);
	g_free(files->descriptors.items);
	g_hash_table_unref(files->by_key);
	pthread_mutex_destroy(&files->lock);
	g_free(files);
}

static char *key_of(const struct build_id *id, uint64_t inode, const char *path)
{
	char text[BUILD_ID_TEXT_SIZE];
	return id->size ? g_strdup(build_id_format(id, text))
			: g_strdup_printf("%" PRIu64 " %s", inode, path);
}

static char *path_to_descriptor(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

// Only root may follow the links in map_files. A process's owner may still reach its program.
static int open_mapped(const struct running_mapping *mapping, const char *path)
{
	g_autofree char *mapped =
		g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
				mapping->start, mapping->start + mapping->size);
	int fd = open_regular_file(mapped);
	if (fd >= 0)
		return fd;
	g_autofree char *program = g_strdup_printf("/proc/%d/exe", mapping->pid);
	g_autofree char *target = g_file_read_link(program, NULL);
	g_autofree char *program_path = path_before_deletion(target ?: "");
	g_autofree char *rooted = g_strdup_printf("/proc/%d/root%s", mapping->pid, path);
	return open_regular_file(strcmp(program_path, path) == 0 ? program : rooted);
}

static bool is_our_systems(int fd, const char *path)
{
	struct stat held, ours;
	return path_is_packaged(path) && fstat(fd, &held) == 0 && stat(path, &ours) == 0 &&
	       is_same_file(&held, &ours);
}

// Takes `key`.
static void hold(struct held_files *files, const struct running_mapping *mapping, char *key)
{
	g_autofree char *path = path_before_deletion(mapping->path);
	int fd = open_mapped(mapping, path);
	if (fd < 0) { // A later process may run it for longer.
		g_free(key);
		return;
	}
	if (is_our_systems(fd, path)) {
		close(fd);
		g_hash_table_insert(files->by_key, key, GINT_TO_POINTER(NOT_WORTH_HOLDING));
		return;
	}
	*VECTOR_PUSH(&files->descriptors) = fd;
	g_hash_table_insert(files->by_key, key, GINT_TO_POINTER(fd));
	if (mapping->build_id.size)
		return;
	// Once its module is settled, that goes by the file's id.
	g_autofree char *way = path_to_descriptor(fd);
	struct build_id id = build_id_of_elf(way);
	if (id.size)
		g_hash_table_insert(files->by_key, key_of(&id, 0, path), GINT_TO_POINTER(fd));
}

void held_files_add(struct held_files *files, const struct running_mapping *mapping)
{
	g_autofree char *key = key_of(&mapping->build_id, mapping->inode, mapping->path);
	pthread_mutex_lock(&files->lock);
	if (files->descriptors.count < files->most_descriptors &&
	    !g_hash_table_contains(files->by_key, key))
		hold(files, mapping, TAKE(key));
	pthread_mutex_unlock(&files->lock);
}

char *held_files_find(struct held_files *files, const struct module *module)
{
	g_autofree char *key = key_of(&module->build_id, module->evidence.inode, module->path);
	void *fd;
	pthread_mutex_lock(&files->lock);
	bool is_known = g_hash_table_lookup_extended(files->by_key, key, NULL, &fd);
	pthread_mutex_unlock(&files->lock);
	return is_known && GPOINTER_TO_INT(fd) != NOT_WORTH_HOLDING
		       ? path_to_descriptor(GPOINTER_TO_INT(fd))
		       : NULL;
}
