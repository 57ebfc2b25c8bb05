#include "cli/process/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/files/path_status.h"
#include "cli/process/fatal.h"

#define MOST_LINKS 40 // As in the kernel.
#define ACL_ATTRIBUTE "system.posix_acl_access"
#define NO_GROUP ((gid_t)-1)

static struct error *cannot_write(const struct output_file *file, struct error *cause)
{
	return error_wrap(cause, "cannot write to %s", file->name);
}

// For g_free(): the real path of the folder, if `path` lies in some /proc/PID/fd. Otherwise NULL.
static char *descriptor_folder(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	char resolved[PATH_MAX];
	struct statfs system;
	bool is_one = realpath(folder, resolved) && g_str_has_suffix(resolved, "/fd") &&
		      statfs(resolved, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
	return is_one ? g_strdup(resolved) : NULL;
}

// For g_free(). Unlike realpath(), it stops at a descriptor, and does not go on to its file.
static char *follow_links(const char *start)
{
	char *path = g_strdup(strcmp(start, "-") == 0 ? "/proc/self/fd/1" : start);
	for (int i = 0; i < MOST_LINKS; i++) {
		g_autofree char *descriptors = descriptor_folder(path);
		g_autofree char *target = descriptors ? NULL : g_file_read_link(path, NULL);
		if (!target)
			break;
		g_autofree char *folder = g_path_get_dirname(path);
		g_free(path);
		path = *target == '/' ? TAKE(target) : g_build_filename(folder, target, NULL);
	}
	return path;
}

bool path_names_descriptor(const char *path)
{
	g_autofree char *target = follow_links(path), *folder = descriptor_folder(target);
	return folder || strcmp(path, "-") == 0;
}

// Our own is shared, so that what the shell writes next comes after our output. That of another
// process can only be opened anew.
static int open_descriptor(const char *path, const char *folder)
{
	char own[PATH_MAX];
	guint64 number;
	if (!realpath("/proc/self", own) || !g_str_has_prefix(folder, own) ||
	    folder[strlen(own)] != '/' ||
	    !g_ascii_string_to_unsigned(basename(path), 10, 0, INT_MAX, &number, NULL))
		return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	return fcntl((int)number, F_DUPFD_CLOEXEC, 0);
}

// Not hidden, as SIGKILL would leave it behind.
static char *make_temporary_path(const struct output_file *file)
{
	g_autofree char *folder = g_path_get_dirname(file->final_path);
	return g_strdup_printf("%s/fastreport-unfinished-%08x%08x", folder, g_random_int(),
			       g_random_int());
}

static void remember_temporary(struct output_file *file, char *path)
{
	file->temporary_path = path;
	fatal_remove_on_death(path);
}

static void forget_temporary(struct output_file *file)
{
	fatal_forget(file->temporary_path);
	g_free(TAKE(file->temporary_path));
}

// NFS has no nameless files, and without /proc one could not be given a name.
static int open_unfinished(struct output_file *file)
{
	g_autofree char *folder = g_path_get_dirname(file->final_path);
	int fd = access("/proc/self/fd", F_OK) == 0
			 ? open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)
			 : -1;
	if (fd >= 0)
		return fd;
	remember_temporary(file, make_temporary_path(file));
	return open(file->temporary_path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
}

// A symbolic link stays, and its target is replaced.
static int open_path(struct output_file *file, const char *path)
{
	g_autofree char *target = follow_links(path), *descriptors = descriptor_folder(target);
	if (descriptors)
		return open_descriptor(target, descriptors);
	struct stat existing;
	bool exists = stat(path, &existing) == 0;
	if (exists && !S_ISREG(existing.st_mode))
		return open(path, O_WRONLY | O_CLOEXEC);
	if (exists ? access(path, W_OK) != 0 : errno != ENOENT || !*path)
		return -1;
	file->final_path = TAKE(target);
	return open_unfinished(file);
}

// With an access control list, the group bits also stand for the users and groups that it names.
static void start_permissions(struct output_file *file)
{
	mode_t mask = umask(0777); // The only way to read it.
	umask(mask);
	file->mode = 0666 & ~mask;
	struct stat own;
	bool is_plain =
		fstat(file->fd, &own) == 0 && fgetxattr(file->fd, ACL_ATTRIBUTE, NULL, 0) < 0;
	file->group = is_plain ? own.st_gid : NO_GROUP;
}

struct error *output_file_open(const char *path, struct output_file **ret)
{
	struct output_file *file = g_new0(struct output_file, 1);
	bool is_standard = strcmp(path, "-") == 0;
	file->name = g_strdup(is_standard ? "standard output" : path);
	file->fd = is_standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open_path(file, path);
	if (file->fd < 0) {
		struct error *err = cannot_write(file, error_from_errno(errno));
		output_file_destroy(file);
		return err;
	}
	start_permissions(file);
	*ret = file;
	return NULL;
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

// Of a pipe, and of a file with an access control list, we know only that our user may read it.
static mode_t shared_permissions(const char *path, const struct stat *status)
{
	ssize_t acl_size = strcmp(path, "-") == 0 ? fgetxattr(STDIN_FILENO, ACL_ATTRIBUTE, NULL, 0)
						  : getxattr(path, ACL_ATTRIBUTE, NULL, 0);
	if (acl_size > 0)
		return 0;
	if (S_ISDIR(status->st_mode))
		return status->st_mode & ((status->st_mode & S_IXGRP ? S_IRWXG : 0) |
					  (status->st_mode & S_IXOTH ? S_IRWXO : 0));
	return S_ISREG(status->st_mode) ? status->st_mode & (S_IRWXG | S_IRWXO) : 0;
}

void output_file_restrict(struct output_file *file, const char *input)
{
	struct stat status = { 0 };
	if (!file->final_path)
		return;
	mode_t shared =
		path_status(input, STDIN_FILENO, &status) ? shared_permissions(input, &status) : 0;
	// Another group has other members, so only what both it and all others may do counts.
	if (status.st_gid != file->group) {
		mode_t anyone = shared >> 3 & shared;
		shared = anyone << 3 | anyone;
	}
	file->mode &= S_IRWXU | shared;
}

void output_file_restrict_to_folder(struct output_file *file, const char *folder)
{
	output_file_restrict(file, folder);
	g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		if (strcmp(name, "data") == 0 || g_str_has_prefix(name, "data."))
			output_file_restrict(file, path);
	}
}

// A link cannot replace a file, so for that the output has a second name for an instant.
static int put_in_place(struct output_file *file)
{
	if (!file->temporary_path) {
		g_autofree char *own = g_strdup_printf("/proc/self/fd/%d", file->fd);
		if (linkat(AT_FDCWD, own, AT_FDCWD, file->final_path, AT_SYMLINK_FOLLOW) == 0)
			return 0;
		remember_temporary(file, make_temporary_path(file));
		if (linkat(AT_FDCWD, own, AT_FDCWD, file->temporary_path, AT_SYMLINK_FOLLOW) != 0)
			return -1;
	}
	if (rename(file->temporary_path, file->final_path) != 0)
		return -1;
	forget_temporary(file);
	return 0;
}

static int commit_file(struct output_file *file)
{
	if (access(file->final_path, F_OK) == 0)
		output_file_restrict(file, file->final_path);
	fchmod(file->fd, file->mode); // If the file system refuses, the file stays private.
	return fsync(file->fd) ?: put_in_place(file);
}

// A network file system may tell of a full disk only now.
static int commit_direct(struct output_file *file)
{
	int fd = file->fd;
	file->fd = -1;
	return close(fd);
}

struct error *output_file_commit(struct output_file *file, struct bytes rest)
{
	struct error *err = write_fully(file->fd, rest.data, rest.size);
	if (!err && (file->final_path ? commit_file(file) : commit_direct(file)) != 0)
		err = error_from_errno(errno);
	return cannot_write(file, err);
}

struct error *output_file_reveal(struct output_file *file)
{
	if (!file->final_path)
		return NULL;
	g_autofree char *old_path = g_strconcat(file->final_path, ".old", NULL);
	struct stat earlier;
	if (stat(file->final_path, &earlier) == 0 && earlier.st_size &&
	    rename(file->final_path, old_path) != 0)
		return error_wrap(error_from_errno(errno), "cannot keep %s as %s", file->name,
				  old_path);
	file->is_revealed = put_in_place(file) == 0;
	return cannot_write(file, file->is_revealed ? NULL : error_from_errno(errno));
}

struct error *output_file_settle(struct output_file *file)
{
	int result = file->final_path ? fsync(file->fd) : commit_direct(file);
	return cannot_write(file, result ? error_from_errno(errno) : NULL);
}
