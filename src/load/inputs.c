#include "load/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/socket.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/files/path_status.h"
#include "base/files/text_file.h"
#include "base/text.h"
#include "ingest/watched_time.h"
#include "pprof/pprof.h"

#define START_BYTES 4096
#define READ_BYTES (256 << 10)

static struct error *add_list(const char *list, GPtrArray *paths)
{
	g_auto(GStrv) lines = NULL;
	struct error *err = text_file_read_lines(list, &lines);
	if (err)
		return err;
	unsigned before = paths->len;
	for (char **line = lines; *line; line++) {
		if (**line == '@')
			return error_format("the list %s names another, %s; for a file of that "
					    "name, write ./%s",
					    list, *line, *line);
		if (**line != '#')
			g_ptr_array_add(paths, g_strdup(*line));
	}
	return paths->len > before ? NULL : error_format("the list %s names no file", list);
}

struct error *inputs_append(const char *word, GPtrArray *paths)
{
	if (*word == '@')
		return add_list(word + 1, paths);
	g_ptr_array_add(paths, g_strdup(word));
	return NULL;
}

struct error *inputs_expand(const char *const *words, GPtrArray **ret)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	for (; *words; words++) {
		struct error *err = inputs_append(*words, paths);
		if (err)
			return err;
	}
	g_ptr_array_sort(paths, compare_strings);
	for (unsigned i = 1; i < paths->len; i++)
		if (g_str_equal(paths->pdata[i], "-") && g_str_equal(paths->pdata[i - 1], "-"))
			return error_usage("standard input can be read only once");
	*ret = TAKE(paths);
	return NULL;
}

static int open_input(const char *path)
{
	return strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
}

static ssize_t peek_into_pipe(int fd, uint8_t *start)
{
	int copy[2];
	if (pipe(copy) != 0)
		return -1;
	ssize_t size = tee(fd, copy[1], START_BYTES, 0);
	if (size > 0)
		size = read(copy[0], start, START_BYTES);
	close(copy[0]);
	close(copy[1]);
	return size;
}

// Closing a named pipe would end its writer. Those that a shell makes for us stay open.
static bool can_reopen_pipe(const char *path)
{
	struct statfs system;
	return strcmp(path, "-") == 0 ||
	       (statfs(path, &system) == 0 && system.f_type == PIPEFS_MAGIC);
}

static ssize_t peek(int fd, mode_t type, uint8_t *start)
{
	if (S_ISFIFO(type))
		return peek_into_pipe(fd, start);
	if (S_ISSOCK(type))
		return recv(fd, start, START_BYTES, MSG_PEEK);
	return pread(fd, start, START_BYTES, lseek(fd, 0, SEEK_CUR));
}

bool input_starts_like(const char *path, bool (*is_start)(struct bytes))
{
	struct stat status;
	if (!path_status(path, STDIN_FILENO, &status))
		return false;
	bool is_pipe = S_ISFIFO(status.st_mode);
	if (is_pipe && !can_reopen_pipe(path))
		return g_str_has_suffix(path, ".pb.gz");
	int fd = is_pipe || S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode) ? open_input(path)
										: -1;
	if (fd < 0)
		return false;
	watched_time_spare_evidence(fd);
	uint8_t start[START_BYTES];
	ssize_t size = peek(fd, status.st_mode, start);
	close(fd);
	return size > 0 && is_start((struct bytes){ start, (size_t)size });
}

bool input_is_saved(const char *path)
{
	return input_starts_like(path, pprof_is_start);
}

bool input_is_surely_saved(const char *path)
{
	return input_starts_like(path, pprof_is_sure_start);
}

struct error *input_read_whole(const char *path, GBytes **ret)
{
	int fd = open_input(path);
	if (fd < 0)
		return error_from_errno(errno);
	struct buffer contents = { 0 };
	ssize_t size = 0;
	do {
		contents.size += (size_t)size;
		size = read(fd, buffer_reserve(&contents, READ_BYTES), READ_BYTES);
	} while (size > 0 && contents.size <= PPROF_MOST_BYTES);
	struct error *err = size < 0 ? error_from_errno(errno) : NULL;
	close(fd);
	*ret = g_bytes_new_take(contents.data, contents.size);
	return err;
}

const char *input_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "standard input" : path;
}
