#include "output/script/trace_text.h"

#include "base/text.h"

// From here on the memo rests for an event, until the count wraps around to RETRY_MISSES.
#define MOST_MISSES 32
#define RETRY_MISSES (MOST_MISSES - 4)

void trace_texts_deinit(struct trace_texts *texts)
{
	g_free(texts->memo.slots);
}

static bool make_text(const struct observation *seen, struct buffer *out)
{
	size_t start = out->size;
	if (!observation_append_trace(seen, out))
		return false;
	text_make_printable(out, start);
	return true;
}

void trace_texts_append(struct trace_texts *texts, const struct observation *seen,
			struct buffer *out)
{
	uint8_t *misses = &texts->misses[seen->item->event->index % sizeof(texts->misses)];
	struct bytes raw = seen->sample->raw;
	if (*misses >= MOST_MISSES || !raw.size || raw.size > MEMO_KEY_SIZE) {
		*misses = *misses == UINT8_MAX ? RETRY_MISSES : *misses + 1;
		make_text(seen, out);
		return;
	}
	// The names of functions depend on what the kernel had loaded.
	uint64_t kernel = address_space_serial(seen->item->task->kernel);
	const struct memo_key key = { { raw.size, seen->item->event->index, kernel }, raw };
	struct memo_slot *slot = text_memo_slot(&texts->memo, &key);
	if (memo_slot_recall(slot, &key, out)) {
		*misses -= *misses > 0;
		return;
	}
	++*misses;
	size_t start = out->size;
	if (make_text(seen, out))
		memo_slot_keep(slot, &key, out, start);
}
