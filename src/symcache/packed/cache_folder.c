#include "symcache/packed/cache_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/threads/timings.h"
#include "base/vector.h"

#define MOST_BYTES ((uint64_t)1000 * 1000 * 1000)
#define KEY_DIGITS 32
#define SUFFIX ".points"

struct cache_folder {
	int fd; // All goes through it, so it does not matter what the path comes to mean.
};

struct cache_file {
	int folder, fd;
	char name[KEY_DIGITS + sizeof(SUFFIX)];
	char *unfinished_name; // NULL once it is published.
	uint64_t size;
	bool has_failed;
};

static bool is_ours(const struct stat *status)
{
	return status->st_uid == geteuid() && !(status->st_mode & (S_IWGRP | S_IWOTH));
}

// Or will be, once it is made. Root may have put a link there for the user.
static bool is_own_folder(const char *path)
{
	struct stat link, target;
	if (lstat(path, &link) == 0)
		return (link.st_uid == geteuid() || link.st_uid == 0) && stat(path, &target) == 0 &&
		       target.st_uid == geteuid();
	g_autofree char *parent = g_path_get_dirname(path);
	return strcmp(parent, path) != 0 && is_own_folder(parent);
}

// sudo may keep the caller's HOME, where root must leave nothing, and follow no link.
static char *own_path(const char *base, const char *rest)
{
	g_autofree char *path = g_canonicalize_filename(base, "/");
	g_autofree char *whole = g_build_filename(path, rest, NULL);
	return is_own_folder(path) && is_own_folder(whole) ? TAKE(whole) : NULL;
}

static char *choose_path(void)
{
	const char *given = g_getenv(CACHE_FOLDER_VARIABLE);
	if (given && *given)
		return strcmp(given, "off") == 0 ? NULL : g_strdup(given);
	const char *caches = g_getenv("XDG_CACHE_HOME") ?: "", *home = g_getenv("HOME") ?: "";
	if (caches[0] == '/')
		return own_path(caches, "fastreport/debug");
	return home[0] == '/' && access(home, F_OK) == 0 ? own_path(home, ".cache/fastreport/debug")
							 : NULL;
}

struct cache_folder *cache_folder_open(void)
{
	g_autofree char *path = choose_path();
	if (!path || g_mkdir_with_parents(path, S_IRWXU))
		return NULL;
	struct cache_folder folder = { open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) };
	struct stat status;
	if (fstat(folder.fd, &status) == 0 && is_ours(&status))
		return g_memdup2(&folder, sizeof(folder));
	if (folder.fd >= 0)
		close(folder.fd);
	return NULL;
}

void cache_folder_close(struct cache_folder *folder)
{
	if (folder)
		close(folder->fd);
	g_free(folder);
}

struct listed_file {
	char name[NAME_MAX + 1];
	uint64_t size;
	int64_t used_ns;
};

static int compare_newest_first(const void *a, const void *b)
{
	return COMPARE(((const struct listed_file *)b)->used_ns,
		       ((const struct listed_file *)a)->used_ns);
}

// Also what a killed run left unfinished. The user may keep other things in the folder.
static bool is_cache_file(const char *name)
{
	return strspn(name, "0123456789abcdef") == KEY_DIGITS &&
	       g_str_has_prefix(name + KEY_DIGITS, SUFFIX);
}

static void trim(int folder, uint64_t room)
{
	DIR *listing = fdopendir(openat(folder, ".", O_RDONLY | O_CLOEXEC));
	if (!listing)
		return;
	g_autoptr(GArray) files = g_array_new(false, false, sizeof(struct listed_file));
	for (const struct dirent *entry; (entry = readdir(listing));) {
		struct stat status;
		if (!is_cache_file(entry->d_name) ||
		    fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		struct listed_file file = { .size = (uint64_t)status.st_size,
					    .used_ns = nanoseconds_of(status.st_mtim) };
		g_strlcpy(file.name, entry->d_name, sizeof(file.name));
		g_array_append_val(files, file);
	}
	closedir(listing);
	g_array_sort(files, compare_newest_first);
	uint64_t total = room;
	for (unsigned i = 0; i < files->len; i++) {
		const struct listed_file *file = &g_array_index(files, struct listed_file, i);
		if ((total += file->size) > MOST_BYTES)
			unlinkat(folder, file->name, 0);
	}
}

static struct cache_file *file_for(const struct cache_folder *folder, struct cache_key key)
{
	struct cache_file *file = g_new(struct cache_file, 1);
	*file = (struct cache_file){ .folder = fcntl(folder->fd, F_DUPFD_CLOEXEC, 0), .fd = -1 };
	snprintf(file->name, sizeof(file->name), "%016" PRIx64 "%016" PRIx64 SUFFIX, key.words[0],
		 key.words[1]);
	return file;
}

void cache_file_close(struct cache_file *file)
{
	if (!file)
		return;
	if (file->fd >= 0 && file->unfinished_name)
		unlinkat(file->folder, file->unfinished_name, 0);
	if (file->fd >= 0)
		close(file->fd);
	if (file->folder >= 0)
		close(file->folder);
	g_free(file->unfinished_name);
	g_free(file);
}

DEFINE_SCOPED(struct cache_file, cache_file_close)

struct cache_file *cache_file_open(const struct cache_folder *folder, struct cache_key key)
{
	SCOPED(cache_file_close) struct cache_file *file = file_for(folder, key);
	file->fd = openat(file->folder, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	if (file->fd < 0 || fstat(file->fd, &status) || !S_ISREG(status.st_mode) ||
	    !is_ours(&status) || (uint64_t)status.st_size > MOST_BYTES)
		return NULL;
	file->size = (uint64_t)status.st_size;
	futimens(file->fd, NULL); // It counts as used now.
	return TAKE(file);
}

// A cache is not worth the last of a disk.
static bool has_room(int fd, uint64_t size)
{
	struct statvfs disk;
	struct rlimit limit;
	return size < MOST_BYTES / 2 && fstatvfs(fd, &disk) == 0 &&
	       (uint64_t)disk.f_bavail * disk.f_frsize / 4 > size &&
	       getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur / 2 > size;
}

struct cache_file *cache_file_create(const struct cache_folder *folder, struct cache_key key,
				     uint64_t size)
{
	if (!has_room(folder->fd, size))
		return NULL;
	trim(folder->fd, size);
	SCOPED(cache_file_close) struct cache_file *file = file_for(folder, key);
	file->unfinished_name = g_strdup_printf("%s.%08" PRIx32, file->name, g_random_int());
	file->fd = openat(file->folder, file->unfinished_name,
			  O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	return file->fd >= 0 ? TAKE(file) : NULL;
}

void cache_file_append(struct cache_file *file, const void *data, size_t size)
{
	if (file->has_failed)
		return;
	SCOPED(error_destroy) struct error *err = write_fully(file->fd, data, size);
	file->has_failed = err;
	file->size += size;
}

void cache_file_publish(struct cache_file *file)
{
	if (file->has_failed ||
	    renameat(file->folder, file->unfinished_name, file->folder, file->name))
		unlinkat(file->folder, file->unfinished_name, 0);
	g_clear_pointer(&file->unfinished_name, g_free);
	trim(file->folder, 0);
}

uint64_t cache_file_size(const struct cache_file *file)
{
	return file->size;
}

bool cache_file_read(const struct cache_file *file, uint64_t offset, void *out, size_t size)
{
	return pread(file->fd, out, size, (off_t)offset) == (ssize_t)size;
}

void cache_file_remove(const struct cache_file *file)
{
	unlinkat(file->folder, file->name, 0);
}
