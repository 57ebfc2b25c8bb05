#include "ingest/format/sample.h"

#include "base/prefetch.h"
#include "ingest/format/plain_sample.h"

#define FIELDS_AFTER_USER_STACK                                                                    \
	(~(((uint64_t)PERF_SAMPLE_STACK_USER << 1) - 1) & ~(uint64_t)PERF_SAMPLE_IDENTIFIER)

static const struct origin no_origin = { .pid = -1, .tid = -1, .cpu = NO_CPU };

static inline uint64_t word_if(struct cursor *c, uint64_t present)
{
	return present ? cursor_u64(c) : 0;
}

static inline void read_thread(struct cursor *c, uint64_t type, struct origin *origin)
{
	if (type & PERF_SAMPLE_TID) {
		origin->pid = (int32_t)cursor_u32(c);
		origin->tid = (int32_t)cursor_u32(c);
	}
	origin->time = word_if(c, type & PERF_SAMPLE_TIME);
}

static inline void read_cpu(struct cursor *c, uint64_t type, struct origin *origin)
{
	word_if(c, type & PERF_SAMPLE_ID);
	word_if(c, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		origin->cpu = cursor_u32(c);
		cursor_u32(c);
	}
}

static inline struct bytes bytes_since(const uint8_t *start, const struct cursor *c)
{
	return (struct bytes){ start, (size_t)(c->pos - start) };
}

static struct bytes read_counters(struct cursor *c, uint64_t format)
{
	const uint8_t *start = c->pos;
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_u64(c) : 1;
	cursor_take(c, words_in(format, FORMAT_TIMES), 8);
	cursor_take(c, count, 8 * (1 + words_in(format, PERF_FORMAT_ID | FORMAT_LOST)));
	return bytes_since(start, c);
}

bool sample_counter(const struct event *event, const struct sample *sample, uint64_t index,
		    struct counter_value *ret)
{
	uint64_t format = event->attr.read_format;
	struct cursor c = cursor_over(sample->counters.data, sample->counters.size);
	// A group has its times before all the values, a lone counter between its value and id.
	bool is_group = format & PERF_FORMAT_GROUP;
	if (index >= (is_group ? cursor_u64(&c) : 1))
		return false;
	cursor_take(&c, is_group ? words_in(format, FORMAT_TIMES) : 0, 8);
	cursor_take(&c, index, 8 * (1 + words_in(format, PERF_FORMAT_ID | FORMAT_LOST)));
	ret->value = cursor_u64(&c);
	cursor_take(&c, is_group ? 0 : words_in(format, FORMAT_TIMES), 8);
	ret->id = word_if(&c, format & PERF_FORMAT_ID);
	return !c.overrun;
}

static void read_branches(struct cursor *c, const struct event *event, struct sample *sample)
{
	sample->branch_count = cursor_u64(c);
	word_if(c, event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	sample->branches = cursor_take(c, sample->branch_count, sizeof(struct branch));
	if (event->has_branch_counters)
		cursor_take(c, sample->branch_count, 8);
}

static inline void read_user_state(struct cursor *c, const struct event *event,
				   struct sample *sample)
{
	sample->register_abi = word_if(c, event->attr.sample_type & PERF_SAMPLE_REGS_USER);
	sample->registers =
		sample->register_abi ? cursor_take(c, event->user_register_count, 8) : NULL;
	uint64_t size = word_if(c, event->attr.sample_type & PERF_SAMPLE_STACK_USER);
	sample->stack.data = cursor_take(c, size, 1);
	sample->stack.size = word_if(c, size);
	sample->stack_is_full = size && sample->stack.size == size;
	c->overrun |= sample->stack.size > size;
}

static void read_last_fields(struct cursor *c, const struct event *event, struct sample *sample)
{
	uint64_t type = event->attr.sample_type;
	sample->weight = word_if(c, type & PERF_SAMPLE_WEIGHT_TYPE);
	sample->data_source = word_if(c, type & PERF_SAMPLE_DATA_SRC);
	word_if(c, type & PERF_SAMPLE_TRANSACTION);
	sample->interrupt_abi = word_if(c, type & PERF_SAMPLE_REGS_INTR);
	if (sample->interrupt_abi)
		sample->interrupt_registers = cursor_take(c, event->interrupt_register_count, 8);
	sample->physical_address = word_if(c, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = word_if(c, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = word_if(c, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = word_if(c, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	cursor_take(c, word_if(c, type & PERF_SAMPLE_AUX), 1);
}

// The sample's own fields are blank, or are those of the thread that ran before the sleeper.
static bool read_sleep_from_raw(struct sample *sample)
{
	struct cursor c = cursor_over(sample->raw.data, sample->raw.size);
	sample->origin.pid = (int32_t)cursor_u32(&c);
	sample->origin.tid = (int32_t)cursor_u32(&c);
	sample->period = cursor_u64(&c);
	sample->chain_length = cursor_u64(&c);
	sample->chain = cursor_take(&c, sample->chain_length, 8);
	sample->cgroup = cursor_u64(&c);
	if (c.overrun)
		return false;
	sample->cpumode = PERF_RECORD_MISC_USER;
	sample->ip = sample->chain_length > 1 ? sample->chain[1] : 0; // After the context marker.
	return true;
}

// A later ABI may put more after the registers, as that for vector registers does.
static bool has_unknown_abi(const struct sample *sample)
{
	return MAX(sample->register_abi, sample->interrupt_abi) > PERF_SAMPLE_REGS_ABI_64;
}

// `c` is at the end of the known fields. Padding to a whole word may follow them.
static enum sample_fit fit_of(const struct event *event, const struct record *record,
			      const struct cursor *c, const struct sample *sample)
{
	if (event->has_unknown_fields || has_unknown_abi(sample))
		return SAMPLE_UNKNOWN_LAYOUT;
	if (c->overrun)
		return SAMPLE_TOO_SHORT;
	size_t left = cursor_left(c);
	return !left || (left < 8 && record->size % 8 == 0) ? SAMPLE_FITS : SAMPLE_UNKNOWN_LAYOUT;
}

// Sets each field once: clearing the whole struct first would cost as much as the decoding.
__attribute__((flatten, noinline)) static enum sample_fit
read_any_sample(const struct event *event, const struct record *record, struct sample *ret)
{
	uint64_t type = event->attr.sample_type;
	struct cursor c = record_body(record);
	ret->cpumode = record_cpumode(record);
	ret->origin = no_origin;
	word_if(&c, type & PERF_SAMPLE_IDENTIFIER);
	ret->ip = word_if(&c, type & PERF_SAMPLE_IP);
	read_thread(&c, type, &ret->origin);
	ret->addr = word_if(&c, type & PERF_SAMPLE_ADDR);
	read_cpu(&c, type, &ret->origin);
	ret->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&c) : event->attr.sample_period;
	ret->counters = type & PERF_SAMPLE_READ ? read_counters(&c, event->attr.read_format)
						: (struct bytes){ 0 };

	const uint8_t *start = c.pos;
	ret->chain_length = word_if(&c, type & PERF_SAMPLE_CALLCHAIN);
	ret->chain = cursor_take(&c, ret->chain_length, 8);
	ret->chain_holds_calls = false;
	ret->chain_field = bytes_since(start, &c);

	ret->raw = type & PERF_SAMPLE_RAW ? cursor_bytes(&c, cursor_u32(&c)) : (struct bytes){ 0 };
	ret->branches = NULL;
	ret->branch_count = 0;
	if (type & PERF_SAMPLE_BRANCH_STACK)
		read_branches(&c, event, ret);

	start = c.pos;
	read_user_state(&c, event, ret);
	ret->user_fields = bytes_since(start, &c);

	ret->weight = ret->data_source = ret->cgroup = ret->interrupt_abi = 0;
	ret->physical_address = ret->data_page_size = ret->code_page_size = 0;
	ret->interrupt_registers = NULL;
	if (type & FIELDS_AFTER_USER_STACK)
		read_last_fields(&c, event, ret);
	enum sample_fit fit = fit_of(event, record, &c, ret);
	if (fit == SAMPLE_FITS && G_UNLIKELY(event_has_sleep_in_raw(event)) &&
	    !read_sleep_from_raw(ret))
		return SAMPLE_TOO_SHORT;
	return fit;
}

enum sample_fit sample_read(const struct event *event, const struct record *record,
			    struct sample *ret)
{
	struct bytes raw;
	if (!plain_sample_fits(event, record, &raw))
		return read_any_sample(event, record, ret);
	const struct plain_layout *layout = &event->plain;
	const uint8_t *end = (const uint8_t *)record + record->size - layout->tail;
	// In pieces, as gcc would clear the whole with a slow string instruction.
#pragma GCC unroll 8
	for (size_t at = 0; at < sizeof(*ret); at += CACHE_LINE)
		memset((char *)ret + at, 0, MIN(sizeof(*ret) - at, CACHE_LINE));
	ret->origin = plain_sample_origin(event, record);
	ret->cpumode = record_cpumode(record);
	ret->ip = plain_sample_word(record, layout->ip, 0);
	ret->addr = plain_sample_word(record, layout->addr, 0);
	ret->period = plain_sample_word(record, layout->period, event->attr.sample_period);
	ret->raw = raw;
	ret->chain_field.data = raw.data ? raw.data - sizeof(uint32_t) : end;
	ret->chain = (const unaligned_u64 *)ret->chain_field.data;
	if (event_has(event, PERF_SAMPLE_CALLCHAIN)) {
		ret->chain = plain_sample_chain(event, record);
		ret->chain_length = ret->chain[-1];
		ret->chain_field = (struct bytes){ (const uint8_t *)(ret->chain - 1),
						   8 * (1 + ret->chain_length) };
	}
	ret->user_fields.data = ret->stack.data = end;
	if (layout->tail)
		ret->data_source = *(const unaligned_u64 *)end;
	return SAMPLE_FITS;
}

bool origin_decode(const struct event *event, const struct record *record, struct origin *ret)
{
	uint64_t type = event->attr.sample_type;
	struct cursor c = record_body(record);
	*ret = no_origin;
	if (record->type == PERF_RECORD_SAMPLE) {
		word_if(&c, type & PERF_SAMPLE_IDENTIFIER);
		word_if(&c, type & PERF_SAMPLE_IP);
		read_thread(&c, type, ret);
		word_if(&c, type & PERF_SAMPLE_ADDR);
		read_cpu(&c, type, ret);
	} else if (event->attr.sample_id_all) {
		cursor_take(&c, cursor_left(&c) - event->trailer_size, 1);
		read_thread(&c, type, ret);
		read_cpu(&c, type, ret);
	}
	return !c.overrun;
}
