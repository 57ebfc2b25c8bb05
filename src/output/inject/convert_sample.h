// Takes the registers and the stack copy out of a sample, and puts the unwound frames in.
#pragma once

#include "base/buffer.h"
#include "unwind/unwinder.h"

// A stack copy goes even without the registers that would make it useful: it may hold secrets.
static inline bool event_is_convertible(const struct event *event)
{
	return event_has(event, PERF_SAMPLE_STACK_USER);
}

// Damage can make a sample pass for another type of record.
bool record_may_hide_stack(const struct event_list *events, const struct record *record);

// Appends the attr, cut or padded to `size`. If `converts`, it fits the converted samples.
void convert_attr(const struct event *event, bool converts, size_t size, struct buffer *out);
// For an event that is convertible.
void convert_sample(const struct chunk_item *item, const struct sample *sample,
		    const struct stack *stack, struct buffer *out);
// The same for an event that keeps its attr, which must have a chain: the two fields stay, empty.
void empty_stack_copy(const struct chunk_item *item, const struct sample *sample,
		      const struct stack *stack, struct buffer *out);
// Leaves out only the part of the copy that the kernel did not fill.
void trim_stack_copy(const struct chunk_item *item, const struct sample *sample,
		     struct buffer *out);
