// Containers that are still running, whose files are reached through /proc/PID/root.
// Threads: any. A zeroed list is one that has not been read yet.
#pragma once

#include <stdint.h>

#include "symcache/common/once.h"

struct containers {
	struct once listed;
	char **roots;
};

void containers_deinit(struct containers *containers);
// NULL-ended. One for each root other than ours that we may look into.
const char *const *containers_roots(struct containers *containers);

// Where a running process of any container writes its perf-PID.map, for g_free(); or NULL.
char *container_perf_map_path(int32_t pid);
