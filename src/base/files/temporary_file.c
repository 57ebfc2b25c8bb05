#include "base/files/temporary_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct error *temporary_file_open(int *fd)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "fastreport-XXXXXX", NULL);
	*fd = mkostemp(path, O_CLOEXEC);
	if (*fd < 0)
		return error_from_errno(errno);
	unlink(path);
	return NULL;
}
