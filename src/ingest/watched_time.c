#include "ingest/watched_time.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "ingest/header/features.h"
#include "ingest/header/record_command.h"
#include "ingest/header/wall_clock.h"

#define MILLISECOND UINT64_C(1000000)
#define SECOND INT64_C(1000000000)

#define FRESH_SECONDS (INT64_C(3) * 3600) // Later, the kernel's clocks have drifted too far apart.
#define CLOCK_STEP (10 * MILLISECOND)	  // Coarse, so that each run reads the same time.

// About the most that perf needs for starting and finishing. A copy is no slower.
#define OVERHEAD_NS (500 * MILLISECOND)
#define OVERHEAD_NS_PER_BYTE 1000
#define BPF_OVERHEAD_NS                                                                            \
	(1000 * MILLISECOND) // The thread that watches BPF programs is slow to stop.

#define STOP "when perf stopped"

// Our recorder adds this to the CLOCK_DATA section, where perf passes over it and keeps it. A
// section of our own would crash `perf inject`.
#define CLOCK_DATA_SIZE 24
#define NOTE_MAGIC UINT64_C(0x0044454843544157) // "WATCHED"
struct noted_times {
	uint64_t magic, start, end;
};

static bool read_note(const struct recording *recording, struct noted_times *ret)
{
	struct bytes section = recording->features[FEATURE_CLOCK_DATA];
	if (section.size < CLOCK_DATA_SIZE + sizeof(*ret))
		return false;
	memcpy(ret, section.data + CLOCK_DATA_SIZE, sizeof(*ret));
	return ret->magic == NOTE_MAGIC && ret->start <= ret->end;
}

// A command that perf starts itself is recorded from its exec to its exit, which leaves a record.
static bool started_its_command(const struct event_list *events)
{
	for (size_t i = 0; i < events->all.count; i++)
		if (events->all.items[i].attr.enable_on_exec)
			return true;
	return false;
}

static uint64_t overhead_of(const struct recording *recording)
{
	bool watches_bpf = false;
	for (size_t i = 0; i < recording->events.all.count; i++)
		watches_bpf |= recording->events.all.items[i].attr.bpf_event;
	return OVERHEAD_NS + OVERHEAD_NS_PER_BYTE * recording->total_size +
	       (watches_bpf ? BPF_OVERHEAD_NS : 0);
}

// From the file's birth to its last change. 0 if that cannot have been perf's doing, as in a copy.
static uint64_t time_spent_writing(const struct recording *recording, struct time_range records)
{
	if (recording->born_ns <= 0 || recording->modified_ns <= recording->born_ns)
		return 0;
	uint64_t spent = (uint64_t)(recording->modified_ns - recording->born_ns);
	return spent >= records.last - records.first ? spent : 0;
}

// As soon as perf stops, it reads its file for build ids, and then writes the header. So an access
// time before the last change is that moment. Returns it by the recording's clock, or 0.
static uint64_t time_of_reading_back(const struct recording *recording, struct time_range records)
{
	if (recording->born_ns <= 0 || recording->read_ns <= recording->born_ns ||
	    recording->read_ns >= recording->modified_ns)
		return 0;
	struct wall_clock clock = wall_clock_of(recording);
	wall_clock_sharpen(&clock);
	bool is_fresh = clock.wall_ns - recording->read_ns < FRESH_SECONDS * SECOND;
	if (!clock.wall_ns || clock.most - clock.least > SECOND || !(clock.is_recorded || is_fresh))
		return 0;
	int64_t birth = clock.least + (clock.file_born_ns - clock.wall_ns);
	int64_t reading =
		birth + (MIN(recording->read_ns, clock.file_written_ns) - clock.file_born_ns);
	// Else it is a copy, or of another boot.
	if (birth <= 0 || (uint64_t)birth > records.first ||
	    (uint64_t)reading + CLOCK_STEP < records.last)
		return 0;
	uint64_t silence = (uint64_t)reading - MIN((uint64_t)reading, records.last);
	return records.last + (silence < 2 * CLOCK_STEP ? 0 : silence - silence % CLOCK_STEP);
}

static struct watched_time of_attached_perf(const struct recording *recording,
					    struct time_range records, uint64_t time_slept)
{
	uint64_t spent = time_spent_writing(recording, records);
	uint64_t stop = time_of_reading_back(recording, records);
	uint64_t sleep_end = records.first + time_slept;
	// The sleep may have been interrupted, or have begun well before the first record.
	bool has_slept = time_slept && (!spent || spent >= time_slept) &&
			 (!stop || stop + 2 * CLOCK_STEP >= sleep_end);
	if (has_slept)
		return (struct watched_time){ records.first, sleep_end,
					      "the end of the `sleep` in its command line" };
	if (stop)
		return (struct watched_time){ records.first, stop, STOP };
	return (struct watched_time){ records.first,
				      records.first + spent - MIN(spent, overhead_of(recording)),
				      "shortly before its file was finished" };
}

struct watched_time watched_time_of(const struct recording *recording, struct time_range records,
				    bool is_cpu_wide)
{
	struct watched_time by_records = { records.first, records.last, "its last record" };
	if (is_cpu_wide || records.first > records.last)
		return by_records;
	struct noted_times noted;
	if (read_note(recording, &noted)) {
		if (noted.start && (!records.first || noted.start < records.first))
			by_records.start = noted.start;
		return noted.end > records.last
			       ? (struct watched_time){ by_records.start, noted.end, STOP }
			       : by_records;
	}
	struct record_command command = record_command_of(recording);
	if (started_its_command(&recording->events) || command.is_excerpt)
		return by_records;
	struct watched_time watched = of_attached_perf(recording, records, command.time_slept);
	return watched.end > records.last ? watched : by_records;
}

// Only for a fresh file, as cleaners of /tmp go by that time too. It fails for another user's.
void watched_time_spare_evidence(int fd)
{
	struct stat status;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    status.st_mtime > time(NULL) - FRESH_SECONDS)
		fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NOATIME);
}

void watched_time_note(struct recording *recording, struct time_range times)
{
	struct bytes old = recording->features[FEATURE_CLOCK_DATA];
	if (old.size < CLOCK_DATA_SIZE)
		return;
	struct {
		uint8_t clock_data[CLOCK_DATA_SIZE];
		struct noted_times note;
	} section = { .note = { NOTE_MAGIC, times.first, times.last } };
	memcpy(section.clock_data, old.data, CLOCK_DATA_SIZE);
	feature_keep_copy(recording, FEATURE_CLOCK_DATA,
			  (struct bytes){ (const uint8_t *)&section, sizeof(section) });
}
