#include "output/sched/sched_text.h"

#include "base/text.h"

char *task_label(const struct sched_task *task)
{
	if (!task->tid)
		return g_strdup("<idle>");
	g_autofree char *name =
		task->name ? text_printable(task->name) : g_strdup_printf(":%d", task->tid);
	if (task->pid == task->tid || task->pid == UNKNOWN_PID)
		return g_strdup_printf("%s[%d]", name, task->tid);
	return g_strdup_printf("%s[%d/%d]", name, task->tid, task->pid);
}
