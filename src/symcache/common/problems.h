// Files that could not be used. They are collected, so that hundreds of them make one warning per
// cause, whose text does not depend on which thread came first.
// Threads: any may add; a lock guards the list. A zeroed one is empty.
#pragma once

#include <pthread.h>

#include "base/vector.h"
#include "base/warnings.h"

enum problem {
	PROBLEM_FILE_MISSING,
	PROBLEM_FILE_UNREADABLE,
	PROBLEM_BUILD_ID_DIFFERS,
	PROBLEM_FILE_CHANGED,
	PROBLEM_OTHER_FILE,
	PROBLEM_OTHER_HOST,
	PROBLEM_OTHER_CPU,
	PROBLEM_KERNEL_HIDDEN,
	PROBLEM_DEBUGINFOD_FAILED,
	PROBLEM_NO_KERNEL_SYMBOLS,
	PROBLEM_NO_GUEST_SYMBOLS,
	PROBLEM_KALLSYMS_EMPTY,
	PROBLEM_VMLINUX_STRIPPED,
	PROBLEM_KERNEL_NOT_RELOCATED,
	PROBLEM_OTHER_KERNEL,
	PROBLEM_VMLINUX_NOT_PLACED,
	PROBLEM_NO_MODULE_SYMBOLS,
	PROBLEM_NO_PERF_MAP,
	PROBLEM_PERF_MAP_OF_EARLIER_PROCESS,
	PROBLEM_PERF_MAP_OF_LATER_PROCESS,
	PROBLEM_PERF_MAP_UNCHECKED,
	PROBLEM_PERF_MAP_OF_OTHER_HOST,
	PROBLEM_PERF_MAP_DAMAGED,
	PROBLEM_PERF_MAP_AMBIGUOUS,
	PROBLEM_DEBUG_INFO_DAMAGED,
	PROBLEM_DWZ_FILE_MISSING,
	PROBLEM_SPLIT_UNIT_MISSING,
	PROBLEM_COUNT,
};

struct problems {
	pthread_mutex_t lock;
	VECTOR(char *) paths[PROBLEM_COUNT];
};

void problems_add(struct problems *problems, enum problem problem, const char *path);
void problems_add_unreadable(struct problems *problems, const char *path, int error);
// Turns the problems into warnings, and leaves none.
void problems_flush(struct problems *problems, struct warnings *warnings);
