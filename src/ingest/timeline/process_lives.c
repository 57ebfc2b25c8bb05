#include "ingest/timeline/process_lives.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/threads/timings.h"

#define SECOND INT64_C(1000000000)
#define START_TIME_FIELD 19 // In /proc/PID/stat, from the one after the name.

struct map_writer {
	struct recorded_process process;
	struct file_evidence evidence;
};

struct process_lives {
	const struct recording *recording;
	struct wall_clock *clock;
	GHashTable *map_writers; // A pid to the last struct map_writer that had it.
	GHashTable *exits;	 // A pid to the time of its last exit. NULL until it is needed.
};

struct process_lives *process_lives_create(const struct recording *recording,
					   struct wall_clock *clock)
{
	struct process_lives *lives = g_new(struct process_lives, 1);
	*lives = (struct process_lives){
		.recording = recording,
		.clock = clock,
		.map_writers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	return lives;
}

void process_lives_destroy(struct process_lives *lives)
{
	g_hash_table_unref(lives->map_writers);
	g_clear_pointer(&lives->exits, g_hash_table_unref);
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

static int64_t boot_time(void)
{
	struct timespec wall, uptime;
	clock_gettime(CLOCK_REALTIME, &wall);
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return nanoseconds_of(wall) - nanoseconds_of(uptime);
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
	return boot_time() + ticks * (SECOND / sysconf(_SC_CLK_TCK));
}

// Samples are named before the records after them are read, so exits take a walk of their own.
// That sees only a plain file's records.
static GHashTable *find_exits(const struct recording *recording)
{
	GHashTable *exits = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct bytes rest =
		recording->is_swapped ? (struct bytes){ 0 } : recording_main_records(recording);
	for (const struct record *record; (record = record_take(&rest, false));) {
		struct task_record task;
		if (record->type == PERF_RECORD_EXIT && task_record_decode(record, &task) &&
		    task.pid == task.tid)
			g_hash_table_insert(exits, GINT_TO_POINTER(task.pid),
					    g_memdup2(&task.time, sizeof(task.time)));
	}
	return exits;
}

// 0 if the process outlived the recording, or may have.
static int64_t gone_by(struct process_lives *lives, int32_t pid)
{
	if (!lives->exits)
		lives->exits = find_exits(lives->recording);
	const uint64_t *exit = g_hash_table_lookup(lives->exits, GINT_TO_POINTER(pid));
	int64_t latest = exit ? wall_clock_span(lives->clock, *exit).latest : INT64_MAX;
	return latest < INT64_MAX ? MAX(latest, wall_clock_end(lives->clock)) : 0;
}

// perf's clocks count from the boot, but stand still while the machine sleeps.
static int64_t recorded_boot_time(const struct wall_clock *clock)
{
	int64_t first = wall_clock_span(clock, clock->first_sample).earliest;
	if (clock->host != HOST_THIS || !first)
		return 0;
	return MAX(0, MIN(first - (int64_t)clock->first_sample, boot_time()));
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

struct file_evidence process_lives_evidence(struct process_lives *lives,
					    struct recorded_process process, const char *path)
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
	evidence.pid_reused_ns = running_since;
	int64_t end = wall_clock_end(clock);
	if (end && written_ns > end)
		evidence.ended_ns = gone_by(lives, process.pid);
	return evidence;
}

struct file_evidence process_lives_map_evidence(struct process_lives *lives,
						struct recorded_process process, const char *path)
{
	void *key = GINT_TO_POINTER(process.pid);
	struct map_writer *writer = g_hash_table_lookup(lives->map_writers, key);
	if (!writer || writer->process.started_at != process.started_at) {
		writer = g_new(struct map_writer, 1);
		*writer = (struct map_writer){ process,
					       process_lives_evidence(lives, process, path) };
		g_hash_table_insert(lives->map_writers, key, writer);
	}
	return writer->evidence;
}
