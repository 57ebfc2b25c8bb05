// A plain sample has only fields of one word, and perhaps either raw data or a call chain: no
// stack copy, registers or counters. They come by the million, and each field has a known offset.
#pragma once

#include "ingest/format/sample.h"

// False if the event's samples are not plain, or this one has another size than its fields. Then
// only the general decoder can tell what it is.
static inline bool plain_sample_fits(const struct event *event, const struct record *record,
				     struct bytes *raw)
{
	size_t size = event->plain.size;
	const uint8_t *end = (const uint8_t *)record + size;
	*raw = (struct bytes){ 0 };
	if (!size || record->size < size + event->plain.tail)
		return false;
	size_t rest = record->size - size - event->plain.tail;
	if (event_has(event, PERF_SAMPLE_CALLCHAIN))
		return rest % 8 == 0 && rest / 8 == ((const unaligned_u64 *)end)[-1];
	if (event_has(event, PERF_SAMPLE_RAW))
		*raw = (struct bytes){ end, ((const unaligned_u32 *)end)[-1] };
	return rest == raw->size;
}

// The same for a sample of `--call-graph dwarf`, which begins as a plain one does.
static inline bool sample_with_copy_fits(const struct event *event, const struct record *record)
{
	if (!event->plain.before_copy)
		return false;
	struct cursor c = cursor_over(record, record->size);
	cursor_take(&c, event->plain.before_copy, 1);
	cursor_take(&c, cursor_u64(&c), 8);
	uint64_t abi = cursor_u64(&c);
	cursor_take(&c, event->user_register_count, 8);
	uint64_t size = cursor_u64(&c);
	cursor_take(&c, size, 1);
	uint64_t valid_size = cursor_u64(&c);
	return !c.overrun && cursor_left(&c) == event->plain.tail && abi &&
	       abi <= PERF_SAMPLE_REGS_ABI_64 && size && valid_size <= size;
}

// The rest is for one that fits. `offset` is one of the event's plain layout.
static inline uint64_t plain_sample_word(const struct record *record, uint8_t offset,
					 uint64_t otherwise)
{
	return offset ? *(const unaligned_u64 *)((const uint8_t *)record + offset) : otherwise;
}

static inline struct origin plain_sample_origin(const struct event *event,
						const struct record *record)
{
	const struct plain_layout *layout = &event->plain;
	const unaligned_u32 *thread = (const void *)((const uint8_t *)record + layout->thread);
	const unaligned_u32 *cpu = (const void *)((const uint8_t *)record + layout->cpu);
	return (struct origin){ layout->thread ? (int32_t)thread[0] : -1,
				layout->thread ? (int32_t)thread[1] : -1,
				plain_sample_word(record, layout->time, 0),
				layout->cpu ? *cpu : NO_CPU };
}

// Its length is the word before it. Only for an event with chains.
static inline const unaligned_u64 *plain_sample_chain(const struct event *event,
						      const struct record *record)
{
	return (const unaligned_u64 *)((const uint8_t *)record + event->plain.size);
}
