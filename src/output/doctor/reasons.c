#include "output/doctor/reasons.h"

#include <errno.h>
#include <string.h>

static const char *const refusals[] = {
	[VERDICT_OTHER_BUILD_ID] = "has another build id",
	[VERDICT_OTHER_CPU] = "is for another CPU",
	[VERDICT_OTHER_FILE] = "is not the file that had the path, which may be a container's",
	[VERDICT_OTHER_HOST] = "is not known to be the recorded host's",
	[VERDICT_CHANGED] = "has changed since it ran",
	[VERDICT_BEFORE_PROCESS] = "is or may be older than its process",
	[VERDICT_AFTER_PROCESS] = "was written after its process had ended",
	[VERDICT_UNCHECKED] = "cannot be checked, as the recording came through a pipe",
};

static char *why_unused(const struct culprit *culprit)
{
	const struct module_file *file = &culprit->file;
	bool is_elsewhere = file->path && strcmp(file->path, culprit->module->path) != 0;
	const char *subject = is_elsewhere ? file->path : "it";
	if (file->error == EBADMSG)
		return g_strdup_printf("%s is damaged", subject);
	if (file->error)
		return g_strdup_printf("%s cannot be read: %s", subject, g_strerror(file->error));
	if (file->state == FILE_OF_OTHER_BUILD && file->verdict != VERDICT_SAME)
		return g_strdup_printf("%s %s", subject, refusals[file->verdict]);
	if (culprit->module->kind != MODULE_ANONYMOUS)
		return NULL;
	return g_strdup_printf("%s %s", subject,
			       file->state == FILE_USED ? "does not list this code" : "is missing");
}

char *culprit_reason(enum cause cause, const struct culprit *culprit)
{
	switch (cause) {
	case CAUSE_FILE_UNREADABLE:
	case CAUSE_BUILD_ID_DIFFERS:
	case CAUSE_NO_KERNEL_SYMBOLS:
	case CAUSE_NO_JIT_NAMES:
		return why_unused(culprit);
	case CAUSE_DEBUG_FILE_MISSING:
		return g_strdup_printf("it needs %s", culprit->debug_file);
	default:
		return NULL;
	}
}
