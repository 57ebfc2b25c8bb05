// The records that perf makes up before it lets the events run. They tell some of what its command
// line would, which perf 7.2 leaves out.
// Threads: the one that opens the recording; preamble_is_whole() is for any.
#pragma once

#include "ingest/header/recording.h"

// Marks the events that watch whole CPUs. The record is in our byte order.
void preamble_take_id_index(struct event_list *events, const struct record *record);
// Does so for a file.
void preamble_read(struct recording *recording);
// False if samples come before perf's mark of its end. A stream cannot tell, and gives true.
bool preamble_is_whole(const struct recording *recording);
