// What single records tell of losses, as a worker hands it to the ordered step.
// Threads: any, each with a list of its own.
#pragma once

#include "ingest/chunk.h"
#include "merge/spans/losses.h"

struct loss_note {
	enum {
		NOTE_DATED_LOSS,
		NOTE_TOTAL_LOSS,
		NOTE_CPU_OF_ID,
	} kind;
	uint32_t cpu;
	uint64_t time, id, count; // Only a dated loss has a time.
};

typedef VECTOR(struct loss_note) loss_note_list;

// Appends what the item tells, which is mostly nothing.
void loss_notes_read(loss_note_list *notes, const struct event_list *events,
		     const struct chunk_item *item);
void losses_take_note(struct losses *losses, const struct loss_note *note);
