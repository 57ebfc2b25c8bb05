#include "cli/recorder/limits.h"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

// Half a second of one busy CPU, unless there are many.
#define BUFFER_BYTES ((uint64_t)32 << 20)
#define WAIT_BUFFER_BYTES ((uint64_t)128 << 20) // The same, at 8,000 switches and wakings.
#define ALL_BUFFERS_BYTES ((uint64_t)512 << 20)

#define MOST_FREQUENCY 999
#define LEAST_FREQUENCY 19
#define MOST_SAMPLES_PER_SECOND 4000 // 260 MB of stack copies.

static int64_t kernel_setting(const char *name, int64_t otherwise)
{
	g_autofree char *path = g_strconcat("/proc/sys/kernel/", name, NULL), *text = NULL;
	return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoll(text, NULL, 10)
							    : otherwise;
}

static int64_t paranoia(void)
{
	return kernel_setting("perf_event_paranoid", 2);
}

static bool has_capability(unsigned capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	return syscall(SYS_capget, &header, sets) == 0 &&
	       sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability);
}

static uint64_t cpu_count(void)
{
	return (uint64_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

// A user has an allowance for each CPU, and beyond that the process's limit on locked memory.
static uint64_t lockable_bytes_per_cpu(void)
{
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (paranoia() < 0 || has_capability(CAP_IPC_LOCK) || limit.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;
	return (uint64_t)kernel_setting("perf_event_mlock_kb", 0) * 1024 +
	       limit.rlim_cur / cpu_count();
}

uint32_t limits_buffer_pages(bool watches_all_waits)
{
	uint64_t page = (uint64_t)getpagesize(), lockable = lockable_bytes_per_cpu();
	uint64_t wanted = MIN(watches_all_waits ? WAIT_BUFFER_BYTES : BUFFER_BYTES,
			      ALL_BUFFERS_BYTES / cpu_count());
	uint32_t pages = 1;
	// Each buffer has one more page, for its head and tail.
	while (2 * page * pages <= wanted && 2 * page * pages + page <= lockable)
		pages *= 2;
	return pages;
}

uint32_t limits_default_frequency(bool is_cpu_wide)
{
	// Odd, so as not to keep step with timers.
	uint64_t fair_share = (MOST_SAMPLES_PER_SECOND / cpu_count() - 1) | 1;
	return is_cpu_wide ? (uint32_t)CLAMP(fair_share, LEAST_FREQUENCY, MOST_FREQUENCY)
			   : MOST_FREQUENCY;
}

struct error *limits_explain_denial(bool is_cpu_wide)
{
	int setting = (int)paranoia(), needed = is_cpu_wide ? 0 : 2;
	if (has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN) || setting <= needed)
		return error_format(
			"the kernel denies perf these events; those of another user's process, "
			"tracepoints and the kernel's own need sudo, and a container needs "
			"--cap-add PERFMON");
	return error_format(
		"kernel.perf_event_paranoid is %d, which forbids watching %s; use sudo, "
		"or run 'sudo sysctl kernel.perf_event_paranoid=%d'%s",
		setting, is_cpu_wide ? "whole CPUs" : "even your own programs", needed,
		setting <= 2 ? ", or watch your own program with -p PID or -- COMMAND" : "");
}
