#include "pprof/words.h"

#include <string.h>

const char *const label_key_words[] = {
	[LABEL_COMM] = "comm", [LABEL_PID] = "pid",	[LABEL_TID] = "tid",
	[LABEL_CPU] = "cpu",   [LABEL_MODE] = "mode",	[LABEL_STACK_END] = "stack_end",
	[LABEL_LEAF] = "leaf", [LABEL_CHAIN] = "chain",
};

const char *const first_words[] = {
	"",	"comm", "pid",	  "tid",   "cpu",  "mode",  "stack_end",
	"host", "file", "cgroup", "trace", "leaf", "chain", NULL,
};

// By PERF_RECORD_MISC_KERNEL, _USER and so on.
const char *const cpumode_words[] = {
	"unknown", "kernel", "user", "hypervisor", "guest_kernel", "guest_user", "6", "7",
};

_Static_assert(STACK_END_COUNT == 18, "a new way for a stack to end needs a word here");
const char *const stack_end_words[] = {
	[STACK_RECORDED] = "recorded",
	[STACK_COMPLETE] = "complete",
	[STACK_STITCHED] = "stitched",
	[STACK_IN_EXEC] = "in_exec",
	[STACK_AT_LIMIT] = "at_limit",
	[STACK_CHAIN_FULL] = "chain_full",
	[STACK_CHAIN_SHORT] = "chain_short",
	[STACK_LBR_FULL] = "lbr_full",
	[STACK_COPY_TOO_SMALL] = "copy_too_small",
	[STACK_NOT_COPIED] = "not_copied",
	[STACK_ON_OTHER_STACK] = "on_other_stack",
	[STACK_SWITCHING] = "switching",
	[STACK_UNMAPPED] = "unmapped",
	[STACK_FILE_MISSING] = "file_missing",
	[STACK_BUILD_ID_DIFFERS] = "build_id_differs",
	[STACK_NO_UNWIND_DATA] = "no_unwind_data",
	[STACK_BAD_UNWIND_DATA] = "bad_unwind_data",
	[STACK_UNSUPPORTED_CPU] = "unsupported_cpu",
};

_Static_assert(MODULE_KIND_COUNT == 7, "a new kind of module needs a word here");
const char *const module_kind_words[] = {
	[MODULE_FILE] = "file",		  [MODULE_VDSO] = "vdso",
	[MODULE_ANONYMOUS] = "anonymous", [MODULE_FUNCTION] = "function",
	[MODULE_KERNEL] = "kernel",	  [MODULE_KERNEL_MODULE] = "kernel_module",
	[MODULE_UNKNOWN] = "unknown",
};

int find_word(const char *const *words, int count, const char *word)
{
	for (int i = 0; i < count; i++)
		if (words[i][0] == word[0] && strcmp(words[i], word) == 0)
			return i;
	return -1;
}
