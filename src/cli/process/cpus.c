#include "cli/process/cpus.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define MOST_CPUS 8192

static unsigned cpus_by_affinity(void)
{
	cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
	if (sched_getaffinity(0, sizeof(sets), sets) != 0)
		return g_get_num_processors();
	return (unsigned)CPU_COUNT_S(sizeof(sets), sets);
}

// The number in a file's first or second word; 0 if there is none.
static double read_number(const char *directory, const char *name, bool second)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return 0;
	return g_ascii_strtod(text + (second ? strcspn(text, " ") : 0), NULL);
}

// The tightest quota of a cgroup and of those above it.
static unsigned cpus_by_quota(const char *cgroup, bool is_version_2)
{
	g_autofree char *directory =
		g_strconcat(is_version_2 ? CGROUP_ROOT : CGROUP_ROOT "/cpu", cgroup, NULL);
	double cpus = MOST_CPUS;
	for (; g_str_has_prefix(directory, CGROUP_ROOT); *strrchr(directory, '/') = 0) {
		double quota = read_number(directory, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us",
					   false);
		if (quota <= 0)
			continue;
		double period = read_number(
			directory, is_version_2 ? "cpu.max" : "cpu.cfs_period_us", is_version_2);
		if (period > 0)
			cpus = MIN(cpus, ceil(quota / period));
	}
	return (unsigned)cpus;
}

// Slurm may allocate CPUs without confining the job to them.
static unsigned cpus_by_allocation(void)
{
	const char *text = g_getenv("SLURM_CPUS_PER_TASK") ?: g_getenv("SLURM_CPUS_ON_NODE");
	guint64 cpus = MOST_CPUS;
	if (text && !g_ascii_string_to_unsigned(text, 10, 1, MOST_CPUS, &cpus, NULL))
		return MOST_CPUS;
	return (unsigned)cpus;
}

unsigned cpus_usable(void)
{
	unsigned allowed = cpus_by_affinity(), allocated = cpus_by_allocation();
	unsigned cpus = MIN(allowed, allocated);
	g_autofree char *text = NULL;
	if (!g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL))
		return cpus;
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ":", 3); // Number, controllers, path.
		if (g_strv_length(fields) < 3)
			continue;
		g_auto(GStrv) controllers = g_strsplit(fields[1], ",", 0);
		bool is_version_2 = !controllers[0];
		if (is_version_2 || g_strv_contains((const char *const *)controllers, "cpu")) {
			unsigned quota = cpus_by_quota(fields[2], is_version_2);
			cpus = MIN(cpus, quota);
		}
	}
	return cpus;
}
