#include "output/sql/open_file_vfs.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/scope.h"

struct open_file {
	sqlite3_file file;
	struct open_file_vfs *vfs;
};

static int fd_of(sqlite3_file *file)
{
	return CONTAINER_OF(file, struct open_file, file)->vfs->fd;
}

static int fail(sqlite3_file *file)
{
	CONTAINER_OF(file, struct open_file, file)->vfs->last_errno = errno;
	return SQLITE_IOERR;
}

static int read_at(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
	ssize_t got = TEMP_FAILURE_RETRY(pread(fd_of(file), data, (size_t)size, offset));
	if (got < 0)
		return fail(file);
	memset((char *)data + got, 0, (size_t)(size - got));
	return got < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_at(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
	for (ssize_t done = 0, written; done < size; done += written) {
		written = TEMP_FAILURE_RETRY(pwrite(fd_of(file), (const char *)data + done,
						    (size_t)(size - done), offset + done));
		if (written < 0)
			return fail(file);
	}
	return SQLITE_OK;
}

static int truncate_to(sqlite3_file *file, sqlite3_int64 size)
{
	return ftruncate(fd_of(file), size) ? fail(file) : SQLITE_OK;
}

static int measure(sqlite3_file *file, sqlite3_int64 *size)
{
	struct stat status;
	if (fstat(fd_of(file), &status))
		return fail(file);
	*size = status.st_size;
	return SQLITE_OK;
}

// No one else has the file, and its owner syncs and closes it.
static int nothing(sqlite3_file *file G_GNUC_UNUSED)
{
	return 0;
}

static int nothing_at_level(sqlite3_file *file G_GNUC_UNUSED, int level G_GNUC_UNUSED)
{
	return SQLITE_OK;
}

static int check_lock(sqlite3_file *file G_GNUC_UNUSED, int *is_locked)
{
	*is_locked = false;
	return SQLITE_OK;
}

static int control(sqlite3_file *file G_GNUC_UNUSED, int operation G_GNUC_UNUSED,
		   void *argument G_GNUC_UNUSED)
{
	return SQLITE_NOTFOUND;
}

static const sqlite3_io_methods methods = {
	.iVersion = 1,
	.xClose = nothing,
	.xRead = read_at,
	.xWrite = write_at,
	.xTruncate = truncate_to,
	.xSync = nothing_at_level,
	.xFileSize = measure,
	.xLock = nothing_at_level,
	.xUnlock = nothing_at_level,
	.xCheckReservedLock = check_lock,
	.xFileControl = control,
	.xSectorSize = nothing,
	.xDeviceCharacteristics = nothing,
};

static int open_file(sqlite3_vfs *vfs, const char *name G_GNUC_UNUSED, sqlite3_file *file,
		     int flags, int *granted)
{
	bool is_database = flags & SQLITE_OPEN_MAIN_DB;
	*CONTAINER_OF(file, struct open_file, file) =
		(struct open_file){ { is_database ? &methods : NULL },
				    CONTAINER_OF(vfs, struct open_file_vfs, vfs) };
	if (granted)
		*granted = flags;
	return is_database ? SQLITE_OK : SQLITE_CANTOPEN;
}

// Files that happen to be named like our journal are neither seen nor touched.
static int look_for(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
		    int flags G_GNUC_UNUSED, int *exists)
{
	*exists = false;
	return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
		       int syncs G_GNUC_UNUSED)
{
	return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, int size, char *ret)
{
	g_strlcpy(ret, name, (size_t)size);
	return SQLITE_OK;
}

void open_file_vfs_register(struct open_file_vfs *vfs, int fd)
{
	*vfs = (struct open_file_vfs){ *sqlite3_vfs_find(NULL), .fd = fd };
	g_snprintf(vfs->name, sizeof(vfs->name), "descriptor-%d", fd);
	vfs->vfs.zName = vfs->name;
	vfs->vfs.szOsFile = sizeof(struct open_file);
	vfs->vfs.xOpen = open_file;
	vfs->vfs.xAccess = look_for;
	vfs->vfs.xDelete = delete_file;
	vfs->vfs.xFullPathname = keep_name;
	sqlite3_vfs_register(&vfs->vfs, false);
}

void open_file_vfs_unregister(struct open_file_vfs *vfs)
{
	sqlite3_vfs_unregister(&vfs->vfs);
}
