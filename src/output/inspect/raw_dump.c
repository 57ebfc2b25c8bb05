#include "output/inspect/raw_dump.h"

#include <inttypes.h>

#include "arch/arch.h"
#include "base/text.h"
#include "output/script/record_text.h"
#include "output/script/sample_text.h"
#include "workers/pipeline.h"

#define BYTES_PER_LINE 16
#define LINE_SIZE                                                                                  \
	sizeof(".  0000:  00 11 22 33 44 55 66 77 88 99 aa bb cc dd ee ff  0123456789abcdef")

struct dump {
	struct sink sink;
	const struct recording *recording;
	struct destination to;
};

static char *put_hex(char *at, size_t value, int digits)
{
	while (digits--)
		*at++ = "0123456789abcdef"[value >> 4 * digits & 15];
	return at;
}

static void append_bytes(struct buffer *out, const struct record *record)
{
	const uint8_t *bytes = (const uint8_t *)record;
	buffer_printf(out, ".\n. ... raw event: size %u bytes\n", record->size);
	for (size_t start = 0; start < record->size; start += BYTES_PER_LINE) {
		size_t end = MIN(start + BYTES_PER_LINE, record->size);
		char *line = (char *)buffer_reserve(out, LINE_SIZE);
		char *at = stpcpy(put_hex(stpcpy(line, ".  "), start, 4), ": ");
		for (size_t i = start; i < start + BYTES_PER_LINE; i++)
			at = i < end ? put_hex(stpcpy(at, " "), bytes[i], 2) : stpcpy(at, "   ");
		at = stpcpy(at, "  ");
		for (size_t i = start; i < end; i++)
			*at++ = g_ascii_isprint(bytes[i]) ? (char)bytes[i] : '.';
		*at++ = '\n';
		out->size += (size_t)(at - line);
	}
}

static void append_registers(struct buffer *out, uint16_t elf_machine, const char *kind,
			     struct sampled_registers registers)
{
	if (!registers.values)
		return;
	buffer_printf(out, "... %s regs: mask %#" PRIx64 " ABI %s\n", kind, registers.mask,
		      registers.abi == PERF_SAMPLE_REGS_ABI_32 ? "32-bit" : "64-bit");
	for (uint64_t mask = registers.mask; mask; mask &= mask - 1)
		buffer_printf(out, ".... %-5s 0x%016" PRIx64 "\n",
			      arch_register_name(elf_machine, (unsigned)__builtin_ctzll(mask)),
			      *registers.values++);
}

static void append_lists(struct buffer *out, const struct event *event, const struct sample *sample)
{
	if (event_has(event, PERF_SAMPLE_CALLCHAIN))
		buffer_printf(out, "... FP chain: nr:%" PRIu64 "\n", sample->chain_length);
	for (uint64_t i = 0; i < sample->chain_length; i++)
		buffer_printf(out, "..... %2" PRIu64 ": %016" PRIx64 "\n", i, sample->chain[i]);
	if (event_has(event, PERF_SAMPLE_BRANCH_STACK))
		buffer_printf(out, "... branch stack: nr:%" PRIu64 "\n", sample->branch_count);
	for (uint64_t i = 0; i < sample->branch_count; i++)
		buffer_printf(out,
			      "..... %2" PRIu64 ": %016" PRIx64 " -> %016" PRIx64 " flags %#" PRIx64
			      "\n",
			      i, sample->branches[i].from, sample->branches[i].to,
			      sample->branches[i].flags);
	struct counter_value counter;
	for (uint64_t i = 0; sample->counters.size && sample_counter(event, sample, i, &counter);
	     i++)
		buffer_printf(out, "%s..... id %016" PRIx64 ", value %016" PRIx64 "\n",
			      i ? "" : "... sample_read:\n", counter.id, counter.value);
}

static void append_sample(struct buffer *out, uint16_t elf_machine, const struct chunk_item *item,
			  const struct sample *sample)
{
	const struct event *event = item->layout;
	buffer_printf(out,
		      "(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64 " addr: %#" PRIx64 "\n",
		      item->record->misc, sample->origin.pid, sample->origin.tid, sample->ip,
		      sample->period, sample->addr);
	append_lists(out, event, sample);
	append_registers(out, elf_machine, "user", user_registers(event, sample));
	append_registers(out, elf_machine, "intr", interrupt_registers(event, sample));
	if (event_has(event, PERF_SAMPLE_STACK_USER))
		buffer_printf(out, "... ustack: size %zu, offset %#tx\n", sample->stack.size,
			      sample->stack.data - 8 - (const uint8_t *)item->record);
	if (event->attr.sample_type & PERF_SAMPLE_WEIGHT_TYPE)
		buffer_printf(out, "... weight: %" PRIu64 "\n", sample_weight(event, sample));
	if (event_has(event, PERF_SAMPLE_DATA_SRC))
		buffer_printf(out, " . data_src: %#" PRIx64 "\n", sample->data_source);
	buffer_append_string(out, " ... thread: ");
	text_append_printable(out, item->task->name->text);
	buffer_printf(out, ":%d", sample->origin.tid);
}

static void append_record(struct buffer *out, const struct recording *recording,
			  const struct chunk_item *item)
{
	const struct record *record = item->record;
	buffer_printf(out, "\n%#" PRIx64 "@", item->position);
	text_append_printable(out, recording->name);
	buffer_printf(out, " [%#x]: event: %u\n", record->size, record->type);
	append_bytes(out, record);

	struct origin origin = { .cpu = NO_CPU };
	if (item->layout)
		origin_decode(item->layout, record, &origin);
	buffer_append_string(out, "\n");
	if (origin.cpu != NO_CPU)
		buffer_printf(out, "%u ", origin.cpu);
	buffer_printf(out, "%" PRIu64 " %#" PRIx64 " [%#x]: ", origin.time, item->position,
		      record->size);
	record_text_append(out, record);
	struct sample sample;
	if (record->type == PERF_RECORD_SAMPLE && item->layout &&
	    sample_decode(item->layout, record, &sample))
		append_sample(out, recording->elf_machine, item, &sample);
	buffer_append_string(out, "\n");
}

static void consume(struct sink *sink, unsigned worker G_GNUC_UNUSED, const struct chunk *chunk,
		    struct buffer *out)
{
	struct chunk_reader reader = chunk_read(chunk);
	for (struct chunk_item item; chunk_next(&reader, &item);)
		if (!item.is_repeat)
			append_record(out, CONTAINER_OF(sink, struct dump, sink)->recording, &item);
}

static struct error *write_text(struct sink *sink, const struct buffer *out)
{
	return destination_write(CONTAINER_OF(sink, struct dump, sink)->to, out->data, out->size);
}

struct error *raw_dump_write(struct recording *recording, struct destination to)
{
	struct dump dump = {
		.sink = { .order = CHUNKS_IN_FILE_ORDER, .consume = consume, .write = write_text },
		.recording = recording,
		.to = to,
	};
	return pipeline_run(recording, &dump.sink, NULL);
}
