// The timeline answers "what did thread T look like at time t". It is fed the side-band records in
// time order, and keeps a history of names per tid and of mappings per pid. A reused tid or pid is
// just a further version in its history.
// Threads: one at a time. Workers see only snapshots.
#pragma once

#include "ingest/timeline/change.h"
#include "ingest/timeline/mapping_log.h"
#include "ingest/timeline/module_namer.h"
#include "ingest/timeline/thread_names.h"

struct timeline;

// Borrows all three.
struct timeline *timeline_create(const struct recording *recording, struct module_namer *namer,
				 struct thread_names *names);
// It goes on from here on its own, but never forgets.
struct timeline *timeline_copy(const struct timeline *timeline);
void timeline_destroy(struct timeline *timeline);

// Call it first. Views then have their `data`.
void timeline_keep_data_mappings(struct timeline *timeline);
// Likewise. It borrows the log, and a copy of it has none.
void timeline_log_mappings(struct timeline *timeline, struct mapping_log *log);

bool timeline_cares_for(uint32_t record_type);
// False if the record is malformed.
bool timeline_apply(struct timeline *timeline, const struct change *change);
// Takes the first changes, before any is applied. Where the kernel hides its address, perf may
// write no mapping for it. This then makes one up, against which symbols can be checked.
void timeline_supply_kernel(struct timeline *timeline, const struct change *changes, size_t count);
// Whether all threads of the command that perf started have exited, which is when perf stops.
bool timeline_command_has_exited(const struct timeline *timeline);
// Nobody will ask about earlier times, so memory can follow the live threads and mappings.
void timeline_forget_before(struct timeline *timeline, uint64_t time);

// Moves the names that it still uses into `names`, which it borrows from now on, and the modules
// into the table that the run has now. No snapshot may exist.
void timeline_move(struct timeline *timeline, struct thread_names *names);

// The view is borrowed until the timeline changes. `next_change` is when it ends, or UINT64_MAX.
struct task_view timeline_view(struct timeline *timeline, struct task_id task, uint64_t time,
			       uint64_t *next_change);
