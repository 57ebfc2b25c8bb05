#include "cli/process/real_perf.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/files/path_status.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

// This very program under any name, or a link to another copy.
static bool is_fastreport(const char *path, const struct stat *status)
{
	struct stat own;
	char resolved[PATH_MAX];
	return (stat("/proc/self/exe", &own) == 0 && is_same_file(&own, status)) ||
	       (realpath(path, resolved) && g_str_has_suffix(resolved, "/fastreport"));
}

static char *find(bool skips_to_stand_in)
{
	g_auto(GStrv) folders = g_strsplit(getenv("PATH") ?: DEFAULT_PATH, ":", 0);
	for (char **folder = folders; *folder; folder++) {
		g_autofree char *path = g_build_filename(**folder ? *folder : ".", "perf", NULL);
		struct stat status;
		if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0)
			continue;
		if (is_fastreport(path, &status))
			skips_to_stand_in = false;
		else if (!skips_to_stand_in)
			return TAKE(path);
	}
	return NULL;
}

struct error *real_perf_find(char **ret)
{
	// One that comes before the stand-in may be a script that calls it.
	*ret = find(true) ?: find(false);
	if (*ret)
		return NULL;
	return error_format(
		"perf does the recording, and is not on PATH; install it with 'sudo apt "
		"install linux-perf' on Debian, 'sudo apt install linux-tools-$(uname -r)' "
		"on Ubuntu, or 'sudo dnf install perf' on Fedora and RHEL");
}
