#include "symcache/common/problems.h"

#include <stdlib.h>
#include <string.h>

#include "base/advice.h"
#include "base/code/marks.h"
#include "base/text.h"

#define MOST_PATHS_SHOWN 3

static const char *const texts[PROBLEM_COUNT] = {
	[PROBLEM_FILE_MISSING] = "no names or unwind data from missing files",
	[PROBLEM_FILE_UNREADABLE] = "no names or unwind data from files that cannot be read",
	[PROBLEM_BUILD_ID_DIFFERS] =
		"files not used, as their build id differs from the recorded one",
	[PROBLEM_FILE_CHANGED] = "files not used, as they have changed since they ran",
	[PROBLEM_OTHER_FILE] = "files not used, as others ran under their paths",
	[PROBLEM_OTHER_HOST] = "files not used, as another host recorded them without a build id",
	[PROBLEM_OTHER_CPU] = "files not used, as they are for another CPU",
	[PROBLEM_KERNEL_HIDDEN] =
		("no symbols for a kernel whose address is hidden, as it may be of another boot"),
	[PROBLEM_DEBUGINFOD_FAILED] = "debuginfod failed",
	[PROBLEM_NO_KERNEL_SYMBOLS] = "no symbols for the recorded kernel",
	[PROBLEM_NO_GUEST_SYMBOLS] = "no symbols for a guest's kernel",
	[PROBLEM_KALLSYMS_EMPTY] = ("no kernel symbols in lists that are not kallsyms, or whose "
				    "addresses are hidden (see kernel.kptr_restrict)"),
	[PROBLEM_VMLINUX_STRIPPED] = "no kernel symbols in a vmlinux that is stripped",
	[PROBLEM_KERNEL_NOT_RELOCATED] = ("the kernel's address is unknown, so its names are right "
					  "only if these are of the recorded boot"),
	[PROBLEM_OTHER_KERNEL] = "kernel symbols not used, as they are of another kernel or boot",
	[PROBLEM_VMLINUX_NOT_PLACED] = ("a vmlinux is not used, as only a kallsyms of the recorded "
					"boot could tell where KASLR had put it"),
	[PROBLEM_NO_MODULE_SYMBOLS] = "no symbols for kernel modules",
	[PROBLEM_NO_PERF_MAP] = "no names for generated code, as its map files are missing",
	[PROBLEM_PERF_MAP_OF_EARLIER_PROCESS] =
		"map files not used, as they are or may be older than the recorded processes",
	[PROBLEM_PERF_MAP_OF_LATER_PROCESS] =
		"map files not used, as they were written after the recorded processes had ended",
	[PROBLEM_PERF_MAP_UNCHECKED] =
		"map files not used, as they can be checked only against a recording in a file",
	[PROBLEM_PERF_MAP_OF_OTHER_HOST] = "map files not used, as the recording is another host's",
	[PROBLEM_PERF_MAP_DAMAGED] = "skipped lines that are not \"START SIZE NAME\" in map files",
	[PROBLEM_PERF_MAP_AMBIGUOUS] =
		("some generated code is shown as " AMBIGUOUS_NAME ", as map files give its "
		 "addresses to several functions (a jitdump has times)"),
	[PROBLEM_DEBUG_INFO_DAMAGED] =
		"inline frames and lines may be absent, as debug data is damaged",
	[PROBLEM_DWZ_FILE_MISSING] =
		"inline frames may lack names, as shared debug files are missing",
	[PROBLEM_SPLIT_UNIT_MISSING] = "no inline frames from missing or changed split DWARF files",
};

static const char *advice_on(enum problem problem)
{
	switch (problem) {
	case PROBLEM_FILE_CHANGED:
	case PROBLEM_OTHER_HOST:
	case PROBLEM_PERF_MAP_OF_LATER_PROCESS:
	case PROBLEM_PERF_MAP_OF_OTHER_HOST:
		return advice_text(ADVICE_TRUST_FILES);
	case PROBLEM_OTHER_FILE:
		return advice_text(ADVICE_FIND_CONTAINER);
	case PROBLEM_KERNEL_HIDDEN:
	case PROBLEM_NO_KERNEL_SYMBOLS:
		return advice_text(ADVICE_FIND_KERNEL_SYMBOLS);
	case PROBLEM_NO_GUEST_SYMBOLS:
		return advice_text(ADVICE_FIND_GUEST_SYMBOLS);
	default:
		return "";
	}
}

void problems_add(struct problems *problems, enum problem problem, const char *path)
{
	pthread_mutex_lock(&problems->lock);
	*VECTOR_PUSH(&problems->paths[problem]) = g_strdup(path);
	pthread_mutex_unlock(&problems->lock);
}

void problems_add_unreadable(struct problems *problems, const char *path, int error)
{
	g_autofree char *text = g_strdup_printf("%s (%s)", path, g_strerror(error));
	problems_add(problems, PROBLEM_FILE_UNREADABLE, text);
}

static void warn(struct warnings *warnings, enum problem problem, char **paths, size_t count)
{
	qsort(paths, count, sizeof(*paths), compare_strings);
	g_autoptr(GString) list = g_string_new(NULL);
	size_t distinct = 0;
	for (size_t i = 0; i < count; i++)
		if ((!i || strcmp(paths[i - 1], paths[i]) != 0) && distinct++ < MOST_PATHS_SHOWN)
			g_string_append_printf(list, "%s%s", i ? ", " : "", paths[i]);
	if (distinct > MOST_PATHS_SHOWN)
		g_string_append_printf(list, " and %zu more", distinct - MOST_PATHS_SHOWN);
	warnings_add(warnings, WARNING_NOTICE, "%s%s: %s", texts[problem], advice_on(problem),
		     list->str);
}

void problems_flush(struct problems *problems, struct warnings *warnings)
{
	for (size_t problem = 0; problem < PROBLEM_COUNT; problem++) {
		g_autofree char **paths = TAKE(problems->paths[problem].items);
		size_t count = problems->paths[problem].count;
		if (count)
			warn(warnings, problem, paths, count);
		for (size_t i = 0; i < count; i++)
			g_free(paths[i]);
		problems->paths[problem].count = problems->paths[problem].capacity = 0;
	}
}
