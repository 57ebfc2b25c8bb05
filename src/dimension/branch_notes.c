#include "dimension/branch_notes.h"

#include "dimension/observation.h"
#include "unwind/branch_history.h"

#define PAGE_BITS 12
#define HUGE_PAGE_BITS 21

static struct branch_note note_of(struct folded_branch folded)
{
	const struct branch *branch = folded.branch;
	uint64_t difference = branch->from ^ branch->to;
	unsigned direction = branch->to > branch->from ? REACH_FORWARD : REACH_BACKWARD;
	unsigned distance = difference >> HUGE_PAGE_BITS ? REACH_OTHER_HUGE_PAGE
			    : difference >> PAGE_BITS	 ? REACH_OTHER_PAGE
							 : 0;
	return (struct branch_note){ (uint32_t)branch->flags, folded.cycles_of_rounds,
				     (uint16_t)folded.more_rounds,
				     (uint16_t)(direction | distance) };
}

static struct raw_value take_notes(const struct observation *seen, const void *layout G_GNUC_UNUSED)
{
	const struct sample *sample = seen->sample;
	if (!event_has_last_branches(seen->item->layout))
		return (struct raw_value){ 0 };
	struct buffer *room = &seen->observer->text;
	room->size = 0;
	size_t size =
		sample->branch_count * (sizeof(struct folded_branch) + sizeof(struct branch_note));
	struct folded_branch *folded = (void *)buffer_reserve(room, size);
	struct branch_note *notes = (void *)(folded + sample->branch_count);
	size_t count = branch_history_fold(sample, folded);
	for (size_t i = 0; i < count; i++)
		notes[i] = note_of(folded[i]);
	return (struct raw_value){ count && folded->branch->to != sample->ip,
				   { (const uint8_t *)notes, count * sizeof(*notes) } };
}

// A profile keeps a label as text.
static struct label_value resolve_notes(const struct observation *seen,
					const void *layout G_GNUC_UNUSED, struct raw_value raw)
{
	if (!raw.bytes.size)
		return (struct label_value){ 0 };
	g_autofree char *encoded = g_base64_encode(raw.bytes.data, raw.bytes.size);
	struct buffer *text = &seen->observer->text;
	text->size = 0;
	buffer_append_string(text, encoded);
	return (struct label_value){ raw.number, buffer_as_string(text) };
}

const struct dimension branch_notes_dimension = {
	.name = "branch_notes",
	.what = "branches",
	.type = LABEL_IS_TEXT,
	.take = take_notes,
	.resolve = resolve_notes,
};

struct branch_notes branch_notes_of(struct label_value label)
{
	size_t size = 0;
	void *items = label.text ? g_base64_decode(label.text, &size) : NULL;
	return (struct branch_notes){ items, size / sizeof(struct branch_note),
				      (uint32_t)label.number };
}
