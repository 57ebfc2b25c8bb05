#include "output/script/trace_text.h"

#include "base/text.h"

// From here on the memo rests for an event, until the count wraps around to RETRY_MISSES.
#define MOST_MISSES 32
#define RETRY_MISSES (MOST_MISSES - 4)

void trace_texts_deinit(struct trace_texts *texts)
{
	g_free(texts->memo.slots);
	g_free(texts->misses.items);
}

static bool make_text(const struct observation *seen, struct buffer *out)
{
	size_t start = out->size;
	if (!observation_append_trace(seen, out))
		return false;
	text_make_printable(out, start);
	return true;
}

// The names of functions depend on what the kernel had loaded.
static bool make_key(const struct observation *seen, struct memo_key *key)
{
	key->count = 2;
	key->words[0] = seen->sample->raw.size << 32 | seen->item->event->index;
	key->words[1] = address_space_serial(seen->item->task->kernel);
	return memo_key_add(key, seen->sample->raw);
}

void trace_texts_append(struct trace_texts *texts, const struct observation *seen,
			struct buffer *out)
{
	uint8_t *misses = VECTOR_REACH(&texts->misses, seen->item->event->index);
	struct memo_key key;
	if (*misses >= MOST_MISSES || !make_key(seen, &key)) {
		*misses = *misses == UINT8_MAX ? RETRY_MISSES : *misses + 1;
		make_text(seen, out);
		return;
	}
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
