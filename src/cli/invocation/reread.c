#include "cli/invocation/reread.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ingest/open_recording.h"
#include "ingest/source/file_streams.h"
#include "ingest/source/spool.h"

// Takes `fd`, which may be the result of a call that has just failed.
static struct error *store(int fd, char **path)
{
	if (fd < 0)
		return error_from_errno(errno);
	if (isatty(fd)) {
		close(fd);
		return error_format("it is a terminal, not a recording");
	}
	SCOPED(byte_stream_destroy) struct byte_stream *stream = byte_stream_from_fd(fd);
	byte_stream_heed_input_end(stream);
	int copy;
	struct error *err = spool_stream(stream, &copy);
	if (!err)
		*path = g_strdup_printf("/proc/self/fd/%d", copy);
	return err;
}

struct error *open_to_reread(const struct invocation *call, struct recording **ret, char **path)
{
	const char *input = call->request->inputs[0];
	bool is_standard_input = strcmp(input, "-") == 0;
	struct stat status;
	const char *own_path = is_standard_input ? "/proc/self/fd/0" : input;
	bool is_pipe = is_standard_input ? lseek(STDIN_FILENO, 0, SEEK_CUR) != 0
					 : stat(input, &status) == 0 && S_ISFIFO(status.st_mode);
	if (!is_pipe || call->request->inputs[1]) {
		*path = g_strdup(own_path);
		return open_only_recording(call, ret);
	}
	const char *name = is_standard_input ? "standard input" : input;
	struct error *err = store(
		is_standard_input ? dup(STDIN_FILENO) : open(input, O_RDONLY | O_CLOEXEC), path);
	if (err)
		return error_wrap(err, "cannot read %s", name);
	int fd = open(*path, O_RDONLY | O_CLOEXEC);
	err = recording_open_pipe(call->run, fd, name, ret);
	close(fd);
	return err ?: loader_prepare_recording(call->loader, *ret);
}
