#include "ingest/evidence/process_lives.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/threads/timings.h"
#include "ingest/evidence/attached_process.h"
#include "ingest/header/map_checks.h"

#define SECOND INT64_C(1000000000)
#define START_TIME_FIELD 19 // In /proc/PID/stat, from the one after the name.

struct map_writer {
	struct recorded_process process;
	struct file_evidence evidence;
};

struct last_times {
	uint64_t fork, earlier_fork, exit; // 0 if there is none.
};

struct process_lives {
	const struct recording *recording;
	struct wall_clock *clock;
	record_walk *walk;
	GHashTable *map_writers; // A pid to the last struct map_writer that had it.
	GHashTable *pids;	 // A pid to its struct last_times. NULL until it is needed.
	// Only for a recording that cannot be read again: the pids of JVMs, and of those without
	// ASLR.
	GHashTable *jvms, *fixed_layouts;
};

void process_lives_note_mmap(struct process_lives *lives, const struct mmap_record *mmap)
{
	if (lives->recording->can_be_read_again)
		return;
	if (path_is_jvm(mmap->path))
		g_hash_table_add(lives->jvms, GINT_TO_POINTER(mmap->pid));
	if (mmap_shows_fixed_layout(mmap))
		g_hash_table_add(lives->fixed_layouts, GINT_TO_POINTER(mmap->pid));
}

// These come by address, so generated code may be ahead of the files that tell about it.
static void note_opening(struct process_lives *lives)
{
	struct bytes rest = lives->recording->opening;
	struct mmap_record mmap;
	for (const struct record *record; (record = record_take(&rest, false));)
		if (mmap_record_decode(record, &mmap))
			process_lives_note_mmap(lives, &mmap);
}

struct process_lives *process_lives_create(const struct recording *recording,
					   struct wall_clock *clock, record_walk *walk)
{
	struct process_lives *lives = g_new(struct process_lives, 1);
	*lives = (struct process_lives){
		.recording = recording,
		.clock = clock,
		.walk = walk,
		.map_writers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.jvms = g_hash_table_new(NULL, NULL),
		.fixed_layouts = g_hash_table_new(NULL, NULL),
	};
	note_opening(lives);
	return lives;
}

void process_lives_destroy(struct process_lives *lives)
{
	g_hash_table_unref(lives->map_writers);
	g_hash_table_unref(lives->jvms);
	g_hash_table_unref(lives->fixed_layouts);
	g_clear_pointer(&lives->pids, g_hash_table_unref);
	g_free(lives);
}

static gboolean is_gone(void *key G_GNUC_UNUSED, void *writer, void *living)
{
	return !g_hash_table_contains(living, &((struct map_writer *)writer)->process.pid);
}

void process_lives_keep_only(struct process_lives *lives, GHashTable *living)
{
	g_hash_table_foreach_remove(lives->map_writers, is_gone, living);
}

// The earliest that the process which has the pid now can have started; 0 if there is none.
static int64_t start_of_running(int32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid), *text = NULL;
	const char *name_end =
		g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
	g_auto(GStrv) fields = g_strsplit(name_end && name_end[1] ? name_end + 2 : "", " ", 0);
	if (g_strv_length(fields) <= START_TIME_FIELD)
		return 0;
	// One tick less, as a file gets the time of the last one.
	int64_t ticks = g_ascii_strtoll(fields[START_TIME_FIELD], NULL, 10) - 1;
	return wall_clock_boot() + ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

static bool note_task(void *pids, const struct record *record)
{
	struct task_record task;
	if ((record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT) ||
	    !task_record_decode(record, &task) || task.pid != task.tid || task.is_made_up)
		return true;
	struct last_times *last = g_hash_table_lookup(pids, GINT_TO_POINTER(task.pid));
	if (!last) {
		last = g_new0(struct last_times, 1);
		g_hash_table_insert(pids, GINT_TO_POINTER(task.pid), last);
	}
	if (record->type == PERF_RECORD_EXIT) {
		last->exit = MAX(last->exit, task.time);
		return true;
	}
	last->earlier_fork = MAX(last->earlier_fork, MIN(last->fork, task.time));
	last->fork = MAX(last->fork, task.time);
	return true;
}

// Samples are named before the records after them are read, so this takes a walk of its own.
static struct last_times last_times_of(struct process_lives *lives, int32_t pid)
{
	if (!recording_allows_map_checks(lives->recording))
		return (struct last_times){ 0 };
	if (!lives->pids) {
		lives->pids = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		lives->walk(lives->recording, note_task, lives->pids);
	}
	const struct last_times *last = g_hash_table_lookup(lives->pids, GINT_TO_POINTER(pid));
	return last ? *last : (struct last_times){ 0 };
}

// 0 if the process outlived the recording, or may have.
static int64_t gone_by(struct process_lives *lives, int32_t pid)
{
	uint64_t exit = last_times_of(lives, pid).exit;
	int64_t latest = exit ? wall_clock_span(lives->clock, exit).latest : INT64_MAX;
	return latest < INT64_MAX ? MAX(latest, wall_clock_end(lives->clock)) : 0;
}

// The number after `label` in a file; UINT64_MAX if there is none.
static uint64_t number_in(const char *path, const char *label)
{
	g_autofree char *text = NULL;
	const char *at = g_file_get_contents(path, &text, NULL, NULL) ? strstr(text, label) : NULL;
	return at ? g_ascii_strtoull(at + strlen(label), NULL, 10) : UINT64_MAX;
}

// The kernel gives pids out in turn, so none comes twice before it has run through them all.
static bool may_have_come_round(int32_t pid)
{
	uint64_t limit = number_in("/proc/sys/kernel/pid_max", "");
	return (uint64_t)pid >= limit || number_in("/proc/stat", "\nprocesses ") >= limit;
}

// The earliest that the recording's last process with the pid started, if that is another; else 0.
// The command that perf starts or attaches to keeps its pid, so most recordings need no walk.
static int64_t start_of_successor(struct process_lives *lives, struct recorded_process process)
{
	if (!process.was_forked || (!lives->pids && !may_have_come_round(process.pid)))
		return 0;
	// The time in a FORK's body is not quite that of the record, so the nearer one is its own.
	struct last_times last = last_times_of(lives, process.pid);
	if (!last.earlier_fork || process.started_at > last.earlier_fork / 2 + last.fork / 2)
		return 0;
	wall_clock_sharpen(lives->clock);
	return MAX(1, wall_clock_span(lives->clock, last.fork).earliest);
}

// perf's clocks count from the boot, but stand still while the machine sleeps.
static int64_t recorded_boot_time(const struct wall_clock *clock)
{
	int64_t first = wall_clock_span(clock, clock->first_sample).earliest;
	if (clock->host != HOST_THIS || !first)
		return 0;
	return MAX(0, MIN(first - (int64_t)clock->first_sample, wall_clock_boot()));
}

static struct wall_span start_of_recorded(struct wall_clock *clock, uint64_t started_at,
					  int64_t written_ns)
{
	if (!started_at)
		return (struct wall_span){ recorded_boot_time(clock),
					   wall_clock_end(clock) ?: INT64_MAX };
	struct wall_span span = wall_clock_span(clock, started_at);
	if (span.earliest && written_ns >= span.earliest && written_ns <= span.latest)
		wall_clock_sharpen(clock);
	return wall_clock_span(clock, started_at);
}

// A file that was written while the process was recorded is no earlier one's.
static void add_evidence_of_attached(const struct process_lives *lives, int32_t pid,
				     const char *map_path, int64_t written_ns,
				     struct file_evidence *evidence)
{
	const struct wall_clock *clock = lives->clock;
	if (written_ns > wall_clock_span(clock, clock->first_sample).latest)
		return;
	struct attached_process process = { 0 };
	attached_process_read(&process, lives->recording, pid);
	evidence->started_ns = MAX(evidence->started_ns, attached_process_earliest_start(&process));
	evidence->is_disowned = map_path && attached_process_disowns_map(&process, map_path);
	attached_process_deinit(&process);
}

static struct file_evidence evidence_for(struct process_lives *lives,
					 struct recorded_process process, const char *path,
					 bool is_map)
{
	struct wall_clock *clock = lives->clock;
	struct stat status;
	int64_t written_ns = stat(path, &status) == 0 ? nanoseconds_of(status.st_mtim) : 0;
	struct wall_span start = start_of_recorded(clock, process.started_at, written_ns);
	struct file_evidence evidence = { .host = clock->host, .started_ns = start.earliest };
	if (clock->host != HOST_THIS)
		return evidence;

	int64_t running_since = start_of_running(process.pid);
	if (running_since && running_since <= start.latest) {
		evidence.started_ns = MAX(evidence.started_ns, running_since);
		return evidence;
	}
	if (written_ns && !process.started_at)
		add_evidence_of_attached(lives, process.pid, is_map ? path : NULL, written_ns,
					 &evidence);
	evidence.pid_reused_ns =
		(written_ns ? start_of_successor(lives, process) : 0) ?: running_since;
	// A pipe does not tell in time of a later process with the pid. But with ASLR, the map of
	// that one would name other addresses.
	evidence.is_unchecked =
		is_map && !lives->recording->symfs &&
		!recording_allows_map_checks(lives->recording) &&
		g_hash_table_contains(lives->fixed_layouts, GINT_TO_POINTER(process.pid)) &&
		may_have_come_round(process.pid);
	int64_t end = wall_clock_end(clock);
	if (end && written_ns > end)
		evidence.ended_ns = gone_by(lives, process.pid);
	return evidence;
}

struct file_evidence process_lives_evidence(struct process_lives *lives,
					    struct recorded_process process, const char *path)
{
	return evidence_for(lives, process, path, false);
}

static bool is_unchecked_jvm(const struct process_lives *lives, struct recorded_process process)
{
	struct map_checks *checks = lives->recording->map_checks;
	return checks && !recording_allows_map_checks(lives->recording) &&
	       g_hash_table_contains(lives->jvms, GINT_TO_POINTER(process.pid)) &&
	       !checks->keeps_code(checks, process.pid, process.started_at);
}

struct file_evidence process_lives_map_evidence(struct process_lives *lives,
						struct recorded_process process, const char *path)
{
	void *key = GINT_TO_POINTER(process.pid);
	struct map_writer *writer = g_hash_table_lookup(lives->map_writers, key);
	if (!writer || writer->process.started_at != process.started_at) {
		writer = g_new(struct map_writer, 1);
		*writer = (struct map_writer){ process, evidence_for(lives, process, path, true) };
		writer->evidence.is_unchecked |= is_unchecked_jvm(lives, process);
		g_hash_table_insert(lives->map_writers, key, writer);
	}
	return writer->evidence;
}
