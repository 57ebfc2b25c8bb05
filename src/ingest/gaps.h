// Gaps are stretches of a recording that hold no sound record. This finds their ends, and tells
// the user of them.
#pragma once

#include "base/warnings.h"
#include "ingest/event.h"

// A record is recognised by itself and those that follow it, which lie within this many bytes.
#define RECORD_SEARCH_LOOKAHEAD (4 * 65536)

// The first offset from `from` and below `until` where a record starts, or `until` if there is
// none. Reads ahead up to `readable`, which it takes for the end of the recording.
size_t find_record(const struct event_list *events, const uint8_t *data, size_t from, size_t until,
		   size_t readable);

struct gap {
	uint64_t position, size;
};

#define GAPS_LISTED 5

// A zeroed log is empty.
struct gap_log {
	struct gap first[GAPS_LISTED];
	uint64_t count, bytes;
	uint64_t last_end;
};

// Gaps come in order. One that touches the last extends it.
void gap_log_add(struct gap_log *log, struct gap gap);
void gap_log_report(const struct gap_log *log, const char *name, struct warnings *warnings);
