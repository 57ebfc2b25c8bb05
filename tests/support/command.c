#include "support/command.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void add_strings(GPtrArray *list, const char *const *strings)
{
	for (; strings && *strings; strings++)
		g_ptr_array_add(list, (char *)*strings);
}

static void add_words(GPtrArray *list, const char *line)
{
	if (!line || !*line)
		return;
	char **words;
	ck_assert_msg(g_shell_parse_argv(line, NULL, &words, NULL), "cannot split: %s", line);
	add_strings(list, keep(words));
}

static char **finish_list(GPtrArray *list)
{
	g_ptr_array_add(list, NULL);
	return keep(g_ptr_array_free(list, false));
}

static char **environment_with(const char *const *settings)
{
	char **env = g_get_environ();
	for (; settings && *settings; settings++) {
		g_auto(GStrv) parts = g_strsplit(*settings, "=", 2);
		env = g_environ_setenv(env, parts[0], parts[1], true);
	}
	return keep(env);
}

static int open_stream(const char *path, int flags)
{
	int fd = path ? open(path, flags | O_CLOEXEC, 0644) : memfd_create("output", MFD_CLOEXEC);
	ck_assert_msg(fd >= 0, "cannot open %s", path ? path : "a file in memory");
	return fd;
}

static const char *read_stream(int fd, size_t *size)
{
	return read_file(format("/proc/self/fd/%d", fd), size);
}

static void judge(const struct command *command, char **argv, int wait_status,
		  const struct outcome *outcome)
{
	const char *fault = NULL;
	if (strstr(outcome->err, "Sanitizer") || strstr(outcome->err, ": runtime error: "))
		fault = "has a sanitizer report";
	else if (WIFSIGNALED(wait_status) && !command->may_be_killed)
		fault = format("was killed: %s", g_strsignal(WTERMSIG(wait_status)));
	else if (outcome->status != 0 && command->must_succeed)
		fault = format("exited with %d", outcome->status);
	if (fault)
		ck_abort_msg("`%.2000s` %s\n%.8000s", (char *)keep(g_strjoinv(" ", argv)), fault,
			     outcome->err);
}

struct outcome command_run(const struct command *command)
{
	GPtrArray *args = g_ptr_array_new();
	add_strings(args, command->argv);
	add_strings(args, command->more_args);
	char **argv = finish_list(args);

	int in = open_stream(command->stdin_path ?: "/dev/null", O_RDONLY);
	int out = open_stream(command->stdout_path, O_WRONLY | O_CREAT | O_TRUNC);
	int err = open_stream(NULL, 0);
	GPid pid;
	GError *error = NULL;
	// With these flags GLib can use posix_spawn(), and need not copy a sanitizer's mappings.
	GSpawnFlags flags =
		G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
	if (!g_spawn_async_with_fds(NULL, argv, environment_with(command->env), flags, NULL, NULL,
				    &pid, in, out, err, &error))
		ck_abort_msg("%s", error->message);
	int status;
	ck_assert(waitpid(pid, &status, 0) == pid);

	struct outcome outcome = {
		.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
		.out = "",
		.err = read_stream(err, NULL),
	};
	if (!command->stdout_path)
		outcome.out = read_stream(out, &outcome.out_size);
	close(in);
	close(out);
	close(err);
	judge(command, argv, status, &outcome);
	return outcome;
}

const char *command_output(const char *const *argv)
{
	return run_command(.argv = argv, .must_succeed = true).out;
}

const char *require_tool(const char *name)
{
	char *path = g_find_program_in_path(name);
	if (!path)
		skip_test("%s is not installed", name);
	return keep(path);
}

static const char *source_file(const struct compilation *compilation, const char *output)
{
	if (compilation->text)
		return write_text(format("%s.c", output), compilation->text);
	return keep(g_canonicalize_filename(compilation->source, source_path("tests/programs")));
}

const char *compile_program(const struct compilation *compilation)
{
	const char *output = scratch_path(compilation->output ?: "program");
	GPtrArray *args = g_ptr_array_new();
	add_strings(args, STRINGS(require_tool(compilation->compiler ?: "gcc")));
	add_words(args, compilation->flags ?: "-O2 -g");
	add_strings(args, STRINGS("-o", output, source_file(compilation, output)));
	if (compilation->with_sampler)
		add_strings(args, STRINGS("-D_GNU_SOURCE", "-pthread", "-xc",
					  source_path("tests/sampler/sampler.c"),
					  source_path("tests/sampler/maps.c"),
					  source_path("tests/sampler/writer.c"), "-xnone"));
	add_words(args, compilation->libs);
	run_command(.argv = (const char *const *)finish_list(args), .must_succeed = true);
	return output;
}

static const char *first_group(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	ck_assert_msg(g_regex_match(regex, text, 0, &match), "nothing matches /%s/", pattern);
	return keep(g_match_info_fetch(match, 1));
}

const char *build_id_of(const char *path)
{
	return first_group(run_ok("readelf", "--notes", path), "Build ID: ([0-9a-f]+)");
}

uint64_t symbol_address(const char *path, const char *symbol)
{
	const char *pattern = format("^([0-9a-f]+) . \\Q%s\\E$", symbol);
	return g_ascii_strtoull(first_group(run_ok("nm", NM_FLAG, path), pattern), NULL, 16);
}

static char **perfs(void)
{
	const char *list = g_getenv("FASTREPORT_TEST_PERFS");
	return keep(g_strsplit(list && *list ? list : "perf", ":", 0));
}

int perf_count(void)
{
	return (int)g_strv_length(perfs());
}

const char *require_perf(int index)
{
	ck_assert_int_lt(index, perf_count());
	const char *perf = require_tool(perfs()[index]);
	// Ubuntu installs a wrapper that fails unless there is a perf for the running kernel.
	if (run(perf, "version").status != 0)
		skip_test("%s does not run", perf);
	return perf;
}

void perf_record_args(const char *perf, const char *output, const char *const *args)
{
	// Without --no-bpf-event, perf waits up to a second for a thread of its own to end.
	GPtrArray *line = g_ptr_array_new();
	add_strings(line,
		    STRINGS(perf, "record", "--no-bpf-event", "--no-buildid-cache", "-o", output));
	// On a busy machine, perf's usual buffer loses records. Other users may lock no more.
	if (geteuid() == 0)
		add_strings(line, STRINGS("-m", "8M"));
	struct outcome recording =
		run_command(.argv = (const char *const *)finish_list(line), .more_args = args);
	if (recording.status == 0)
		return;
	if (run(perf, "record", "-e", "cpu-clock", "-o", "/dev/null", "true").status != 0 ||
	    strstr(recording.err, "perf_event_paranoid"))
		skip_test("perf may not record here");
	ck_abort_msg("perf record exited with %d\n%.8000s", recording.status, recording.err);
}
