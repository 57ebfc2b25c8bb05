#include "ingest/header/wall_clock.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/threads/timings.h"
#include "ingest/header/features.h"

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define FILE_TIME_STEP (10 * MILLISECOND) // Files get the time of the last tick.
#define MOST_DRIFT 2000			  // One part in so many: NTP corrects no faster.
#define LONGEST_TIME (INT64_MAX / 4)	  // Sums of a few such cannot overflow.

static int64_t now_on(clockid_t id)
{
	struct timespec now = { 0 };
	clock_gettime(id, &now);
	return nanoseconds_of(now);
}

static bool read_clock_data(struct wall_clock *clock, const struct recording *recording)
{
	struct cursor c = feature_cursor(recording, FEATURE_CLOCK_DATA);
	cursor_bytes(&c, 2 * sizeof(uint32_t)); // The version, and the clock's id.
	uint64_t wall = cursor_u64(&c), shown = cursor_u64(&c);
	if (c.overrun || !wall || wall > LONGEST_TIME || shown > LONGEST_TIME)
		return false;
	clock->wall_ns = (int64_t)wall;
	clock->least = clock->most = (int64_t)shown;
	return clock->is_recorded = clock->is_sharp = true;
}

// No system call reads the scheduler's clock, which perf uses. It stays near one of these two.
static void guess_kernel_clock(struct wall_clock *clock)
{
	int64_t adjusted = now_on(CLOCK_MONOTONIC), raw = now_on(CLOCK_MONOTONIC_RAW);
	int64_t margin = SECOND + raw / MOST_DRIFT;
	clock->wall_ns = now_on(CLOCK_REALTIME);
	clock->least = MIN(adjusted, raw) - margin;
	clock->most = MAX(adjusted, raw) + margin;
}

struct wall_clock wall_clock_of(const struct recording *recording)
{
	struct wall_clock clock = {
		.host = recorded_host_named(recording->hostname),
		.file_written_ns = CLAMP(recording->modified_ns, 0, LONGEST_TIME),
		.file_born_ns = CLAMP(recording->born_ns, 0, LONGEST_TIME),
	};
	if (clock.file_written_ns && clock.file_written_ns % SECOND == 0) // As tar leaves it.
		clock.file_written_ns += SECOND - 1;
	struct cursor c = feature_cursor(recording, FEATURE_SAMPLE_TIME);
	uint64_t first = cursor_u64(&c), last = cursor_u64(&c);
	if (!c.overrun && first <= last && last <= LONGEST_TIME) {
		clock.first_sample = first;
		clock.last_sample = last;
	}
	const struct event_list *events = &recording->events;
	if (!read_clock_data(&clock, recording) && clock.host == HOST_THIS && events->all.count &&
	    !events->all.items[0].attr.use_clockid)
		guess_kernel_clock(&clock);
	return clock;
}

// A thread that sets its name gets a record with the time. The result is 0 if that is not allowed.
static int64_t read_scheduler_clock(int64_t *wall_ns)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.exclude_kernel = 1,
					.comm = 1,
					.sample_id_all = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return 0;
	size_t page = (size_t)getpagesize();
	uint8_t *ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (ring == MAP_FAILED)
		return 0;
	char name[16] = "";
	prctl(PR_GET_NAME, name);
	prctl(PR_SET_NAME, name);
	*wall_ns = now_on(CLOCK_REALTIME);
	const struct record *record = (const void *)(ring + page);
	int64_t time = 0;
	if (record->type == PERF_RECORD_COMM)
		memcpy(&time, ring + page + record->size - sizeof(time), sizeof(time));
	munmap(ring, 2 * page);
	return time;
}

// Written once, by the first thread to ask.
static struct {
	int64_t shown, wall_ns, uncertainty;
} reading;

static void take_reading(void)
{
	// The first try may wait for the kernel to switch its hooks on.
	read_scheduler_clock(&reading.wall_ns);
	int64_t before = now_on(CLOCK_REALTIME);
	reading.shown = read_scheduler_clock(&reading.wall_ns);
	reading.uncertainty = reading.wall_ns - before;
}

void wall_clock_sharpen(struct wall_clock *clock)
{
	static pthread_once_t taken = PTHREAD_ONCE_INIT;
	if (clock->is_sharp || !clock->wall_ns)
		return;
	clock->is_sharp = true;
	pthread_once(&taken, take_reading);
	if (!reading.shown)
		return;
	clock->wall_ns = reading.wall_ns;
	clock->least = reading.shown;
	clock->most = reading.shown + reading.uncertainty;
}

// For a recording of an earlier boot, the kernel's clock gives times that are too late.
static struct wall_span span_by_clock(const struct wall_clock *clock, int64_t time)
{
	if (!clock->wall_ns)
		return (struct wall_span){ 0, INT64_MAX };
	int64_t margin = MILLISECOND + ABS(time - clock->least) / MOST_DRIFT;
	return (struct wall_span){ clock->wall_ns + time - clock->most - margin - FILE_TIME_STEP,
				   clock->wall_ns + time - clock->least + margin };
}

struct wall_span wall_clock_span(const struct wall_clock *clock, uint64_t time)
{
	time = time <= LONGEST_TIME ? time : 0;
	uint64_t by = time ?: clock->first_sample;
	struct wall_span span = { 0, INT64_MAX };
	if (by)
		span = span_by_clock(clock, (int64_t)by);
	if (clock->file_written_ns && !(by && clock->is_recorded)) {
		int64_t rest =
			by && by < clock->last_sample ? (int64_t)(clock->last_sample - by) : 0;
		int64_t margin = rest ? MIN(rest, FILE_TIME_STEP + rest / MOST_DRIFT) : 0;
		span.latest = MIN(span.latest, clock->file_written_ns - rest + margin);
	}
	bool is_of_earlier_boot = span.earliest > MIN(span.latest, clock->wall_ns);
	if (!time || (is_of_earlier_boot && !clock->is_recorded && clock->file_written_ns))
		span.earliest = 0;
	return span;
}

// perf's own file was there all along. A copy is made at once, and `cp -p` keeps the time.
bool wall_clock_ends_with_file(const struct wall_clock *clock)
{
	int64_t age = clock->file_written_ns - clock->file_born_ns;
	int64_t duration = (int64_t)(clock->last_sample - clock->first_sample);
	bool has_own_time = clock->file_born_ns && (age < 0 || age >= duration);
	return clock->file_written_ns && (has_own_time || !clock->last_sample);
}

int64_t wall_clock_end(const struct wall_clock *clock)
{
	if (wall_clock_ends_with_file(clock))
		return clock->file_written_ns;
	int64_t end = wall_clock_span(clock, clock->last_sample).latest;
	return end < INT64_MAX ? end : 0;
}

int64_t wall_clock_boot(void)
{
	return now_on(CLOCK_REALTIME) - now_on(CLOCK_BOOTTIME);
}

bool wall_clock_is_of_this_boot(const struct wall_clock *clock)
{
	int64_t time = clock->is_recorded		  ? clock->wall_ns
		       : wall_clock_ends_with_file(clock) ? clock->file_written_ns
							  : 0;
	return clock->host == HOST_THIS && time > wall_clock_boot();
}
