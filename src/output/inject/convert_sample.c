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

static void set_size(struct buffer *out, size_t record_offset)
{
	((struct record *)(out->data + record_offset))->size =
		(uint16_t)(out->size - record_offset);
}

// `user` takes the place of the user's registers and stack, and the field `dropped` goes.
static void rewrite_sample(const struct record *record, const struct sample *sample,
			   const struct stack *stack, struct bytes user, struct bytes dropped,
			   struct buffer *out)
{
	const uint8_t *start = (const uint8_t *)record;
	struct bytes chain = sample->chain_field, old_user = sample->user_fields;
	size_t kept =
		record->size - old_user.size + user.size - dropped.size + (chain.size ? 0 : 8);

	size_t offset = out->size;
	append_between(out, start, chain.data);
	append_chain(sample, stack, UINT16_MAX - kept, out);
	append_between(out, end_of(chain), old_user.data);
	buffer_append(out, user.data, user.size);
	append_between(out, end_of(old_user), dropped.data);
	append_between(out, end_of(dropped), start + record->size);
	set_size(out, offset);
}

void convert_sample(const struct chunk_item *item, const struct sample *sample,
		    const struct stack *stack, struct buffer *out)
{
	rewrite_sample(item->record, sample, stack, (struct bytes){ 0 },
		       interrupt_field(item->layout, sample), out);
}

void empty_stack_copy(const struct chunk_item *item, const struct sample *sample,
		      const struct stack *stack, struct buffer *out)
{
	static const uint8_t no_abi_and_no_size[16];
	size_t words = words_in(item->layout->attr.sample_type,
				PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	rewrite_sample(item->record, sample, stack, (struct bytes){ no_abi_and_no_size, 8 * words },
		       (struct bytes){ end_of(sample->user_fields), 0 }, out);
}

// The field is the copy's size, the copy, and how much of it was filled.
void trim_stack_copy(const struct chunk_item *item, const struct sample *sample, struct buffer *out)
{
	const uint8_t *start = (const uint8_t *)item->record;
	struct bytes copy = sample->stack;
	uint64_t size =
		copy.size / 8 * 8 + 8; // With room to spare, or it would pass for a full one.
	if (!copy.data || copy.data + size + 8 > end_of(sample->user_fields)) {
		buffer_append(out, start, item->record->size);
		return;
	}
	size_t offset = out->size;
	append_between(out, start, copy.data - 8);
	buffer_append(out, &size, 8);
	buffer_append(out, copy.data, copy.size);
	buffer_append(out, &(uint64_t){ 0 }, size - copy.size);
	append_between(out, end_of(sample->user_fields) - 8, start + item->record->size);
	set_size(out, offset);
}
