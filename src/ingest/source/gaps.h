// Gaps are stretches of a recording that hold no sound record. This finds their ends, and tells
// the user of them.
#pragma once

#include "base/warnings.h"
#include "ingest/format/event.h"

// A record is recognised by itself and those that follow it, which lie within this many bytes.
#define RECORD_SEARCH_LOOKAHEAD (4 * 65536)

// The end of `bytes` is taken for the end of the recording.
struct record_search {
	const struct event_list *events;
	struct bytes bytes;
	bool is_swapped;
};

// The first offset from `from` and below `until` where a record starts, or `until` if there is
// none.
size_t find_record(struct record_search search, size_t from, size_t until);

// False if garbage follows.
static inline bool record_may_end_at(struct record_search search, size_t end)
{
	struct bytes rest = { search.bytes.data + end, search.bytes.size - end };
	return record_measure(rest, search.is_swapped) != 0;
}

// For a record that garbage follows: whether that starts within it already, or its size is wrong
// and it hides other records.
bool record_is_damaged(struct record_search search, size_t start, size_t end);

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
