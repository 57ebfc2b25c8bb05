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

#define LONGEST_COPYING (200 * MILLISECOND)
// Of the time between the records. So little counts as nothing, or stands in for an unknown time.
#define TOKEN_SHARE 100
#define LEAST_TOKEN_NS 1000

#define ESTIMATED "whose lengths are estimated from "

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

// From the file's birth to its last change. 0 if that was not perf's doing, as in a copy.
static uint64_t time_spent_writing(const struct recording *recording)
{
	bool is_own = recording->born_ns > 0 &&
		      recording->modified_ns > recording->born_ns + (int64_t)LONGEST_COPYING;
	return is_own ? (uint64_t)(recording->modified_ns - recording->born_ns) : 0;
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

struct bound {
	uint64_t time; // 0 if there is none.
	const char *how_counted;
};

// perf stopped no later than any of these, but none proves that it went on so long: the sleep may
// have been interrupted or have begun well before the first record, perf may have been slow to
// start or to finish, the file touched, or the clock set.
static struct bound latest_end(const struct recording *recording, struct time_range records,
			       uint64_t stop)
{
	struct record_command command = record_command_of(recording);
	uint64_t slept = command.is_excerpt ? 0 : command.time_slept;
	uint64_t spent = command.is_excerpt ? 0 : time_spent_writing(recording);
	const struct bound bounds[] = {
		{ slept ? records.first + slept : 0, ESTIMATED "the `sleep` in its command line" },
		{ stop, ESTIMATED "when perf read its file back" },
		{ spent ? records.first + spent : 0, ESTIMATED "how long perf wrote its file" },
	};
	struct bound least = { 0, "whose lengths nothing tells" };
	for (const struct bound *at = bounds; at < bounds + G_N_ELEMENTS(bounds); at++) {
		bool fits_records = at->time && at->time + 5 * CLOCK_STEP >= records.last;
		if (fits_records && (!least.time || at->time < least.time))
			least = *at;
	}
	return least;
}

// Where all threads slept at first, too, a `sleep` that ran its course tells when perf began.
static uint64_t likely_start(const struct recording *recording, uint64_t first, uint64_t stop)
{
	struct record_command command = record_command_of(recording);
	uint64_t slept = command.time_slept;
	bool has_slept = slept && stop > slept && !command.is_excerpt &&
			 (uint64_t)(recording->read_ns - recording->born_ns) >= slept;
	return has_slept && stop - slept + 2 * CLOCK_STEP < first ? stop - slept : first;
}

static struct watched_time proven(struct time_range times, const char *how_counted)
{
	return (struct watched_time){ times, times, how_counted };
}

struct watched_time watched_time_of(const struct recording *recording, struct time_range records,
				    bool is_cpu_wide, bool shows_its_end)
{
	struct watched_time watched = proven(records, "counted up to its last record");
	if (is_cpu_wide || records.first > records.last)
		return watched;
	struct noted_times noted;
	if (read_note(recording, &noted)) {
		if (noted.start && (!records.first || noted.start < records.first))
			records.first = noted.start;
		records.last = MAX(records.last, noted.end);
		return proven(records, "counted up to when perf stopped");
	}
	// A file that perf did not finish has no command line, and lacks its last records too.
	if (!recording->features[FEATURE_CMDLINE].size)
		return watched;
	uint64_t stop = time_of_reading_back(recording, records);
	watched.estimated.first = likely_start(recording, records.first, stop);
	struct bound end = latest_end(recording, records, stop);
	uint64_t token = MAX((records.last - records.first) / TOKEN_SHARE, LEAST_TOKEN_NS);
	if (shows_its_end || (end.time && end.time <= records.last + token))
		return watched;
	watched.estimated.last = MAX(end.time ?: records.last + token, records.last);
	watched.how_counted = end.how_counted;
	return watched;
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
