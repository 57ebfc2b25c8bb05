#include "merge/spans/loss_notes.h"

#include "ingest/format/side_band.h"

static void read_id_index(loss_note_list *notes, const struct record *record)
{
	struct cursor c = cursor_over(record->body, record->size - sizeof(*record));
	uint64_t count = cursor_u64(&c);
	const struct id_index_entry *entries = cursor_take(&c, count, sizeof(*entries));
	for (uint64_t i = 0; entries && i < count; i++)
		if (entries[i].cpu < MOST_CPUS_OF_LOSSES)
			*VECTOR_PUSH(notes) =
				(struct loss_note){ NOTE_CPU_OF_ID, (uint32_t)entries[i].cpu,
						    .id = entries[i].id };
}

void loss_notes_read(loss_note_list *notes, const struct event_list *events,
		     const struct chunk_item *item)
{
	const struct record *record = item->record;
	if (record->type == RECORD_ID_INDEX)
		read_id_index(notes, record);
	bool is_dated = record->type == PERF_RECORD_LOST;
	bool is_total = record->type == PERF_RECORD_LOST_SAMPLES &&
			!(record->misc & MISC_LOST_SAMPLES_FILTERED);
	struct origin origin;
	uint64_t count;
	if ((is_dated || is_total) && item->event && origin_decode(item->layout, record, &origin) &&
	    lost_record_decode(record, &count))
		*VECTOR_PUSH(notes) =
			(struct loss_note){ is_dated ? NOTE_DATED_LOSS : NOTE_TOTAL_LOSS,
					    origin.cpu, is_dated ? origin.time : 0,
					    event_id_of_record(events, record), count };
}

void losses_take_note(struct losses *losses, const struct loss_note *note)
{
	if (note->kind == NOTE_CPU_OF_ID)
		losses_note_id(losses, note->cpu, note->id);
	else if (note->kind == NOTE_TOTAL_LOSS)
		losses_note_total(losses, note->id, note->count);
	else // It has the layout of whichever event wrote next, and that may not name its CPU.
		losses_note_dated(losses,
				  note->cpu == NO_CPU ? losses_cpu_of_id(losses, note->id)
						      : note->cpu,
				  note->time, note->count);
}
