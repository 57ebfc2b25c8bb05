// For LD_PRELOAD: each file is alone on a disk of DISK_SIZE bytes.
#include <sys/stat.h>
#include <sys/statvfs.h>

int fstatvfs(int fd, struct statvfs *disk)
{
	struct stat file;
	if (fstat(fd, &file) < 0)
		return -1;
	*disk = (struct statvfs){ .f_frsize = 1,
				  .f_blocks = DISK_SIZE,
				  .f_bavail = DISK_SIZE - file.st_size };
	return 0;
}
