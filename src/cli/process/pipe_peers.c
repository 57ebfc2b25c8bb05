#include "cli/process/pipe_peers.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/path_status.h"

// Of command lines. The text of `sh -c` is a whole script, of which any part may be running.
#define RECORDER_PATTERN "^(?!\\S*sh -c ).*\\brecord\\b.* (-o ?|--output[= ])-[ '\"]"
// The usual ways to hold a pipe open.
#define IDLER_PATTERN "^(\\S*/)?(sleep|tail) "

// For g_free(); "" if it cannot be read. The words of a command line each end in a blank.
static char *read_about(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text;
	size_t size;
	if (!g_file_get_contents(path, &text, &size, NULL))
		return g_strdup("");
	for (size_t i = 0; i < size; i++)
		text[i] = text[i] ?: ' ';
	return text;
}

static pid_t parent_of(pid_t pid)
{
	g_autofree char *status = read_about(pid, "stat");
	const char *name_end = strrchr(status, ')');
	return name_end ? (pid_t)g_ascii_strtoll(name_end + strlen(") S"), NULL, 10) : 0;
}

enum relation {
	OUR_PIPE,
	MAYBE_OUR_PIPE,
	OTHER_PIPE, // It may lead to ours, through a program like gzip.
	OTHER_FILE,
};

// The two ends of a socket have nothing in common that stat() would show.
static enum relation relate(pid_t pid, int fd)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", pid, fd);
	struct stat ours, theirs;
	if (fstat(STDIN_FILENO, &ours) != 0 || stat(path, &theirs) != 0)
		return errno == EACCES ? MAYBE_OUR_PIPE : OTHER_FILE;
	if (is_same_file(&ours, &theirs))
		return OUR_PIPE;
	if (S_ISFIFO(theirs.st_mode))
		return OTHER_PIPE;
	return S_ISSOCK(ours.st_mode) && S_ISSOCK(theirs.st_mode) ? MAYBE_OUR_PIPE : OTHER_FILE;
}

// Once it is connected, ssh keeps its output under another number.
static bool holds_writing_end(pid_t pid)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
	g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
	for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		struct stat link; // Its mode tells how the descriptor was opened.
		if (lstat(path, &link) == 0 && !(link.st_mode & S_IRUSR) &&
		    relate(pid, (int)g_ascii_strtoll(name, NULL, 10)) == OUR_PIPE)
			return true;
	}
	return false;
}

// It does nothing but run us: a program like timeout, or a subshell that has not read a byte.
static bool is_wrapper(pid_t pid)
{
	g_autofree char *own_line = read_about(getpid(), "cmdline");
	g_autofree char *line = read_about(pid, "cmdline"), *io = read_about(pid, "io");
	bool is_script = g_regex_match_simple("^\\S*sh ", line, G_REGEX_RAW, 0);
	return g_str_has_prefix(io, "rchar: 0\n") ||
	       (!is_script && g_str_has_suffix(line, own_line));
}

// The nearest ancestor whose input is another: the shell, say, that set up the pipeline.
static pid_t find_maker(bool *is_inherited)
{
	pid_t pid = getppid();
	for (*is_inherited = false; relate(pid, STDIN_FILENO) == OUR_PIPE; pid = parent_of(pid))
		*is_inherited |= !is_wrapper(pid);
	return pid;
}

bool pipe_is_inherited(void)
{
	bool is_inherited;
	find_maker(&is_inherited);
	return is_inherited;
}

static bool line_matches(pid_t pid, const char *pattern)
{
	g_autofree char *line = read_about(pid, "cmdline");
	return g_regex_match_simple(pattern, line, G_REGEX_RAW, 0);
}

static enum pipe_writer judge(pid_t pid, pid_t maker)
{
	enum relation output = relate(pid, STDOUT_FILENO);
	if (output != OUR_PIPE && parent_of(pid) != maker)
		return WRITER_NONE;
	if (output != OUR_PIPE && holds_writing_end(pid))
		output = OUR_PIPE;
	if (output == OTHER_FILE || relate(pid, STDIN_FILENO) == OUR_PIPE)
		return WRITER_NONE;
	if (line_matches(pid, RECORDER_PATTERN))
		return WRITER_RECORDS;
	if (output == OTHER_PIPE || line_matches(pid, IDLER_PATTERN))
		return WRITER_NONE;
	// An interactive shell gives each pipeline a process group of its own.
	bool is_in_our_job = getpgid(pid) == getpgrp() && getpgid(maker) != getpgrp();
	return output == OUR_PIPE || is_in_our_job ? WRITER_PRESENT : WRITER_POSSIBLE;
}

enum pipe_writer pipe_find_writer(void)
{
	bool is_inherited;
	pid_t maker = find_maker(&is_inherited);
	enum pipe_writer likeliest = WRITER_NONE;
	g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
	for (const char *name; processes && (name = g_dir_read_name(processes));) {
		guint64 pid;
		if (!g_ascii_string_to_unsigned(name, 10, 1, INT_MAX, &pid, NULL))
			continue;
		enum pipe_writer writer = judge((pid_t)pid, maker);
		likeliest = MAX(likeliest, writer);
	}
	return likeliest;
}
