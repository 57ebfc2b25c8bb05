// Tells when, by the wall clock, the times in a recording were, to compare them with files' times.
// The recording's own file says little, as a copy of it has a later time. So the CLOCK_DATA section
// comes first, and then, on the recorded host, the kernel's clock, which has run on since.
// Threads: one at a time.
#pragma once

#include "base/files/file_identity.h"
#include "ingest/header/recording.h"

// Nanoseconds. The true time is not outside: it is from 0 to INT64_MAX if nothing is known.
struct wall_span {
	int64_t earliest, latest;
};

struct wall_clock {
	enum recorded_host host;
	int64_t file_written_ns;	    // 0 for a pipe.
	int64_t file_born_ns;		    // 0 if unknown.
	uint64_t first_sample, last_sample; // 0 if unknown.

	// At the wall-clock time `wall_ns`, the recording's clock showed from `least` to `most`.
	int64_t wall_ns; // 0 if there is no such moment.
	int64_t least, most;
	bool is_recorded, is_sharp;
};

struct wall_clock wall_clock_of(const struct recording *recording);
// A time of 0, as of what was there when the recording began, has no earliest.
struct wall_span wall_clock_span(const struct wall_clock *clock, uint64_t time);
// Spans are seconds wide at first. This narrows them to milliseconds where it can. It may take
// 20 ms, once, so it is for when a file's time lies within a span.
void wall_clock_sharpen(struct wall_clock *clock);
// When perf finished, or failing that, when its last sample was. 0 if unknown.
int64_t wall_clock_end(const struct wall_clock *clock);
// Whether that is the file's mtime, as it is not for a copy or a pipe.
bool wall_clock_ends_with_file(const struct wall_clock *clock);
// When this machine booted.
int64_t wall_clock_boot(void);
// False also where nothing tells, as for a pipe.
bool wall_clock_is_of_this_boot(const struct wall_clock *clock);
