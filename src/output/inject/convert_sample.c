#include "output/inject/convert_sample.h"

#include "unwind/chains/converted_chain.h"

void convert_attr(const struct event *event, bool converts, size_t size, struct buffer *out)
{
	struct perf_event_attr attr = event->attr;
	attr.size = (uint32_t)size;
	if (converts && event_is_convertible(event)) {
		attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
						PERF_SAMPLE_REGS_INTR);
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr.sample_regs_user = attr.sample_regs_intr = attr.sample_stack_user = 0;
		attr.exclude_callchain_user = 0;
	}
	uint8_t *bytes = memset(buffer_reserve(out, size), 0, size);
	memcpy(bytes, event->raw_attr.data, MIN(event->raw_attr.size, size));
	memcpy(bytes, &attr, MIN(sizeof(attr), size));
	out->size += size;
}

bool record_may_hide_stack(const struct event_list *events, const struct record *record)
{
	union {
		struct record header;
		uint8_t bytes[64]; // A sample's id lies within them.
	} start;
	memcpy(&start, record, MIN(record->size, sizeof(start)));
	start.header = (struct record){ PERF_RECORD_SAMPLE, 0, MIN(record->size, sizeof(start)) };
	const struct event *event = event_of_record(events, &start.header);
	struct sample sample;
	return event && event_is_convertible(event) && sample_decode(event, record, &sample) &&
	       sample.stack.size;
}

static const uint8_t *end_of(struct bytes field)
{
	return field.data + field.size;
}

static void append_between(struct buffer *out, const uint8_t *start, const uint8_t *end)
{
	buffer_append(out, start, (size_t)(end - start));
}

// Grows the record by at most `room` bytes more than the count and the recorded addresses.
static void append_chain(const struct sample *sample, const struct stack *stack, size_t room,
			 struct buffer *out)
{
	size_t recorded = sample->chain_field.size ? sample->chain_field.size / 8 - 1 : 0;
	size_t bound = 1 + recorded + converted_chain_bound(stack);
	unaligned_u64 *field = (unaligned_u64 *)buffer_reserve(out, bound * 8);
	if (recorded)
		memcpy(field + 1, sample->chain_field.data + 8, recorded * 8);
	size_t count = recorded;
	if (stack->stack_pointers) {
		// A marker that no frame follows would run into the mark.
		while (count && field[count] == (uint64_t)PERF_CONTEXT_USER)
			count--;
		count += converted_chain_write(stack, room / 8, field + 1 + count);
	}
	field[0] = count;
	out->size += (1 + count) * 8;
}

static struct bytes interrupt_field(const struct event *event, const struct sample *sample)
{
	uint64_t type = event->attr.sample_type;
	size_t words_before = !!(type & PERF_SAMPLE_WEIGHT_TYPE) + !!(type & PERF_SAMPLE_DATA_SRC) +
			      !!(type & PERF_SAMPLE_TRANSACTION);
	size_t words = !!(type & PERF_SAMPLE_REGS_INTR) +
		       (sample->interrupt_abi ? event->interrupt_register_count : 0);
	return (struct bytes){ end_of(sample->user_fields) + 8 * words_before, 8 * words };
}

void convert_sample(const struct chunk_item *item, const struct sample *sample,
		    const struct stack *stack, struct buffer *out)
{
	const uint8_t *start = (const uint8_t *)item->record;
	const uint8_t *end = start + item->record->size;
	struct bytes chain = sample->chain_field, user = sample->user_fields;
	struct bytes interrupt = interrupt_field(item->layout, sample);
	size_t kept = (size_t)(end - start) - user.size - interrupt.size + (chain.size ? 0 : 8);

	size_t offset = out->size;
	append_between(out, start, chain.data);
	append_chain(sample, stack, UINT16_MAX - kept, out);
	append_between(out, end_of(chain), user.data);
	append_between(out, end_of(user), interrupt.data);
	append_between(out, end_of(interrupt), end);
	((struct record *)(out->data + offset))->size = (uint16_t)(out->size - offset);
}
