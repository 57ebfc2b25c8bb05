// The folders and the environment that tests run in.
#include "support/sandbox.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/test.h"

static char *build_folder;
static char *run_folder;
static char *scratch_folder;
static char *toolchains_folder;
static char *skip_note; // A test is a process of its own, so it tells of a skip through a file.

// Settings of the user's that would change what perf or fastreport print.
static const char *const hidden_prefixes[] = {
	"PERF_",     "DEBUGINFOD_", "XDG_",	"SLURM_",	    "PAGER", "NO_COLOR", "COLUMNS",
	"MAKEFLAGS", "MAKELEVEL",   "LANGUAGE", "FASTREPORT_CACHE",
};

static void hide_user_settings(void)
{
	g_auto(GStrv) names = g_listenv();
	for (char **name = names; *name; name++)
		for (size_t i = 0; i < G_N_ELEMENTS(hidden_prefixes); i++)
			if (g_str_has_prefix(*name, hidden_prefixes[i]))
				g_unsetenv(*name);
	g_setenv("PERF_CONFIG_NOSYSTEM", "1", true);
	g_setenv("LC_ALL", "C.UTF-8", true);
}

void sandbox_init(void)
{
	g_autofree char *runner = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *runner_folder = g_path_get_dirname(runner);
	build_folder = g_path_get_dirname(runner_folder);

	g_autoptr(GError) error = NULL;
	g_autofree char *folder = g_dir_make_tmp("fastreport-test-XXXXXX", &error);
	if (!folder)
		g_error("%s", error->message);
	run_folder = realpath(folder, NULL); // Recordings hold paths without symbolic links.

	const char *toolchains = g_getenv("FASTREPORT_TOOLCHAINS");
	toolchains_folder =
		toolchains && *toolchains
			? g_canonicalize_filename(toolchains, NULL)
			: g_build_filename(g_get_user_cache_dir(), "fastreport/toolchains", NULL);
	// rustup finds its compilers through HOME, which is about to move.
	g_autofree char *rustup = g_build_filename(g_get_home_dir(), ".rustup", NULL);
	g_setenv("RUSTUP_HOME", rustup, false);
	g_autofree char *path = g_strjoin(":", build_folder, SOURCE_ROOT "/tests/slurm/refusing",
					  g_getenv("PATH"), NULL);
	g_setenv("PATH", path, true);
	hide_user_settings();
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
			int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
	if (remove(path) != 0)
		perror(path);
	return 0;
}

static void remove_unless_kept(const char *folder)
{
	if (!g_getenv("FASTREPORT_TEST_KEEP"))
		nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void sandbox_deinit(void)
{
	if (g_getenv("FASTREPORT_TEST_KEEP"))
		printf("The scratch folders are in %s\n", run_folder);
	remove_unless_kept(run_folder);
}

static void move_to(char *folder)
{
	if (g_mkdir_with_parents(folder, 0755) != 0 || chdir(folder) != 0)
		g_error("cannot enter %s", folder);
	scratch_folder = folder;
	g_setenv("HOME", folder, true);
	g_setenv("PWD", folder, true);
}

void sandbox_enter(const char *name)
{
	move_to(g_build_filename(run_folder, name, NULL));
	skip_note = g_strconcat(scratch_folder, ".skipped", NULL);
}

char *sandbox_leave(void)
{
	char *reason = NULL;
	g_file_get_contents(skip_note, &reason, NULL, NULL);
	remove_unless_kept(scratch_folder);
	g_clear_pointer(&scratch_folder, g_free);
	g_clear_pointer(&skip_note, g_free);
	return reason;
}

G_NORETURN static void end_as_skipped(const char *reason)
{
	write_text(skip_note, reason);
	_exit(EXIT_SUCCESS);
}

void skip_test(const char *reason, ...)
{
	va_list args;
	va_start(args, reason);
	const char *text = keep(g_strdup_vprintf(reason, args));
	va_end(args);
	if (g_strcmp0(g_getenv("CI"), "true") == 0)
		ck_abort_msg("CI may skip no test: %s", text);
	end_as_skipped(text);
}

const char *scratch_path(const char *name)
{
	return keep(g_canonicalize_filename(name, scratch_folder));
}

const char *source_path(const char *name)
{
	return keep(g_canonicalize_filename(name, SOURCE_ROOT));
}

const char *build_path(const char *name)
{
	return keep(g_canonicalize_filename(name, build_folder));
}

bool has_corpus(void)
{
	const char *corpus = g_getenv("FASTREPORT_CORPUS");
	return corpus && *corpus;
}

const char *corpus_path(const char *name)
{
	ck_assert_msg(has_corpus(), "declare this test with CORPUS_TEST or WITH_CORPUS");
	return keep(g_canonicalize_filename(name, source_path(g_getenv("FASTREPORT_CORPUS"))));
}

const char *require_toolchain(const char *toolchain, const char *program)
{
	const char *folder = format("%s/%s", toolchains_folder, toolchain);
	if (g_file_test(format("%s/installed.txt", folder), G_FILE_TEST_EXISTS))
		return format("%s/bin/%s", folder, program);
	// Debian has no micromamba, so not even CI can insist on it.
	if (!keep(g_find_program_in_path("micromamba")))
		end_as_skipped("micromamba is not there to install toolchains with");
	skip_test("the toolchain %s is not installed", toolchain);
}

const char *shared_fixture(const char *name, void (*make)(void))
{
	char *folder = keep(g_strdup_printf("%s/shared-%s", run_folder, name));
	const char *done = format("%s.done", folder);
	int lock = open(format("%s.lock", folder), O_CREAT | O_RDWR | O_CLOEXEC, 0600);
	ck_assert(lock >= 0 && flock(lock, LOCK_EX) == 0);
	if (!g_file_test(done, G_FILE_TEST_EXISTS)) {
		char *own_folder = scratch_folder;
		move_to(folder);
		make();
		move_to(own_folder);
		write_text(done, "");
	}
	close(lock);
	return folder;
}
