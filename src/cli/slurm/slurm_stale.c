#include "cli/slurm/slurm_stale.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/consulted_files.h"
#include "base/files/text_file.h"
#include "base/threads/timings.h"
#include "symcache/find/debuginfod.h"

#define NEVER INT64_MAX

static struct timespec time_of(const struct task *task, const char *suffix)
{
	g_autofree char *path = g_strconcat(task->stem, suffix, NULL);
	struct stat status;
	return stat(path, &status) == 0 ? status.st_mtim : (struct timespec){ 0 };
}

// Most tasks look for the same files, so `unchanged` holds the answers so far.
static bool list_holds(const struct task *task, GHashTable *unchanged)
{
	g_autofree char *path = g_strconcat(task->stem, ".files", NULL), *text = NULL;
	SCOPED(error_destroy) struct error *err = text_file_read(path, &text);
	if (err)
		return false;
	time_t submitted = time_of(task, ".sh").tv_sec;
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
		g_autofree char *question = g_strdup_printf("%jd %s", (intmax_t)submitted, line);
		if (g_hash_table_contains(unchanged, question))
			continue;
		if (g_str_has_prefix(line, DEBUGINFOD_MISS)
			    ? debuginfod_has_it_now(line)
			    : consulted_file_has_changed(line, submitted))
			return false;
		g_hash_table_add(unchanged, TAKE(question));
	}
	return true;
}

static struct error *remove_file(const struct task *task, const char *suffix)
{
	g_autofree char *path = g_strconcat(task->stem, suffix, NULL);
	if (unlink(path) == 0 || errno == ENOENT)
		return NULL;
	return error_wrap(error_from_errno(errno), "cannot remove %s", path);
}

// Gives the time at which its part was made, or NEVER.
static struct error *review_reader(const struct task *task, GHashTable *unchanged, int64_t *made_ns)
{
	bool holds = list_holds(task, unchanged);
	*made_ns = holds ? nanoseconds_of(time_of(task, ".files")) : NEVER;
	return holds ? NULL : remove_file(task, ".files") ?: remove_file(task, ".pb.gz");
}

// As in make, a merge must be newer than all beneath it: a run with another --fan-in, or one that
// was interrupted, may have replaced a part without it.
struct error *plan_remove_stale(const struct plan *plan)
{
	g_autoptr(GHashTable) unchanged =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GArray *readers = plan->levels->pdata[0];
	g_autofree int64_t *newest = g_new0(int64_t, readers->len); // Beneath each task of a level.
	struct error *err = NULL;
	for (unsigned i = 0; !err && i < readers->len; i++)
		err = review_reader(&g_array_index(readers, struct task, i), unchanged, &newest[i]);
	for (unsigned depth = 1; depth < plan->levels->len; depth++) {
		GArray *level = plan->levels->pdata[depth], *below = plan->levels->pdata[depth - 1];
		for (unsigned i = 0; i < below->len; i++) {
			int64_t *above = &newest[i / plan->fan_in];
			*above = i % plan->fan_in ? MAX(*above, newest[i]) : newest[i];
		}
		for (unsigned i = 0; !err && i < level->len; i++) {
			const struct task *merge = &g_array_index(level, struct task, i);
			if (nanoseconds_of(time_of(merge, ".pb.gz")) < newest[i])
				err = remove_file(merge, ".pb.gz");
		}
	}
	return err;
}
