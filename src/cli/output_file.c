#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "cli/fatal.h"

static struct error *cannot_write(const struct output_file *file, struct error *cause)
{
	return error_wrap(cause, "cannot write to %s", file->name);
}

static int open_temporary(struct output_file *file, const char *path, mode_t mode)
{
	// A symbolic link stays, and its target is replaced.
	char resolved[PATH_MAX];
	file->final_path = g_strdup(realpath(path, resolved) ?: path);
	g_autofree char *directory = g_path_get_dirname(file->final_path);
	g_autofree char *temporary = g_build_filename(directory, ".fastreport-XXXXXX", NULL);
	int fd = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, (int)mode);
	if (fd >= 0) {
		file->temporary_path = TAKE(temporary);
		fatal_remove_on_death(file->temporary_path);
	}
	return fd;
}

static int open_path(struct output_file *file, const char *path, mode_t mode)
{
	struct stat existing;
	if (stat(path, &existing) != 0)
		return errno == ENOENT && *path ? open_temporary(file, path, mode) : -1;
	if (!S_ISREG(existing.st_mode))
		return open(path, O_WRONLY | O_CLOEXEC);
	return access(path, W_OK) == 0 ? open_temporary(file, path, mode & existing.st_mode) : -1;
}

struct error *output_file_open(const char *path, mode_t mode, struct output_file **ret)
{
	struct output_file *file = g_new0(struct output_file, 1);
	bool is_standard = strcmp(path, "-") == 0;
	file->name = g_strdup(is_standard ? "standard output" : path);
	file->fd = is_standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
			       : open_path(file, path, mode);
	if (file->fd < 0) {
		struct error *err = cannot_write(file, error_from_errno(errno));
		output_file_destroy(file);
		return err;
	}
	*ret = file;
	return NULL;
}

void output_file_share_like(struct output_file *file, mode_t mode, gid_t group)
{
	struct stat own, replaced;
	if (!file->temporary_path || fstat(file->fd, &own) != 0)
		return;
	if (own.st_gid != group) {
		mode_t shared = mode >> 3 & mode & S_IRWXO;
		mode = (mode & S_IRWXU) | shared << 3 | shared;
	}
	if (stat(file->final_path, &replaced) == 0)
		mode &= replaced.st_mode;
	mode_t mask = umask(0777); // The only way to read it.
	umask(mask);
	fchmod(file->fd, mode & ~mask);
}

static void forget_temporary(struct output_file *file)
{
	fatal_forget(file->temporary_path);
	g_free(TAKE(file->temporary_path));
}

void output_file_destroy(struct output_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	if (file->temporary_path) {
		unlink(file->temporary_path);
		forget_temporary(file);
	}
	g_free(file->final_path);
	g_free(file->name);
	g_free(file);
}

struct error *output_file_write(struct output_file *file, const void *data, size_t size)
{
	return cannot_write(file, write_fully(file->fd, data, size));
}

struct error *output_file_commit(struct output_file *file)
{
	int closed = close(file->fd); // A network file system may tell of a full disk only now.
	file->fd = -1;
	if (closed != 0 ||
	    (file->temporary_path && rename(file->temporary_path, file->final_path) != 0))
		return cannot_write(file, error_from_errno(errno));
	if (file->temporary_path)
		forget_temporary(file);
	return NULL;
}

bool path_status(const char *path, int standard_fd, struct stat *ret)
{
	return (strcmp(path, "-") == 0 ? fstat(standard_fd, ret) : stat(path, ret)) == 0;
}
