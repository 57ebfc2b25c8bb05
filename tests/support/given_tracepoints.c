#include "support/given_tracepoints.h"

#include "support/given_draft.h"

#define FIRST_ID 300
#define COMMON_FIELDS                                                                              \
	FIELD("unsigned short common_type", 0, 2, 0)                                               \
	FIELD("unsigned char common_flags", 2, 1, 0)                                               \
	FIELD("unsigned char common_preempt_count", 3, 1, 0) FIELD("int common_pid", 4, 4, 1)

int add_tracepoint(const struct given_tracepoint *given)
{
	int index = given_event(.name = given->name, .attr = given->attr,
				.sample_type =
					(given->sample_type ?: FLAT_SAMPLE_TYPE) | PERF_SAMPLE_RAW);
	struct draft_event *event = draft_event_at(index);
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->attr.config = FIRST_ID + (uint64_t)index;
	event->trace_format =
		format("name: %s\nID: %d\nformat:\n" COMMON_FIELDS "\n%s\nprint fmt: %s\n",
		       strchr(given->name, ':') + 1, FIRST_ID + index, given->fields,
		       given->print ?: "\"\"");
	return index;
}

const void *trace_data_of(int event, const void *fields, size_t size)
{
	GByteArray *data = g_byte_array_new();
	put_u16(data, FIRST_ID + event);
	put_zeros(data, 2);
	put_u32(data, DEFAULT_PID);
	put_bytes(data, fields, size);
	return keep(g_byte_array_free(data, FALSE));
}

static void put_text(GByteArray *out, const char *text)
{
	put_bytes(out, text, strlen(text) + 1);
}

static void put_blob(GByteArray *out, const char *text)
{
	put_u64(out, strlen(text));
	put_bytes(out, text, strlen(text));
}

static void put_preamble(GByteArray *out)
{
	put_text(out, "\027\010Dtracing0.6");
	put_bytes(out, (uint8_t[]){ draft_is_big_endian(), 8 }, 2);
	put_u32(out, 4096);
	put_text(out, "header_page");
	put_blob(out, FIELD(" u64 timestamp", 0, 8, 0) FIELD(" local_t commit", 8, 8, 1)
			      FIELD(" int overwrite", 8, 1, 1) FIELD(" char data", 16, 4080, 1));
	put_text(out, "header_event");
	put_blob(out, "");
	put_u32(out, 0); // ftrace's own events.
}

GByteArray *draft_tracing_data(void)
{
	const struct draft *draft = draft_get();
	uint32_t count = 0;
	for (int i = 0; i < draft->event_count; i++)
		count += draft->events[i].trace_format != NULL;
	if (!count)
		return NULL;
	GByteArray *out = keep(g_byte_array_new());
	put_preamble(out);
	put_u32(out, count);
	for (int i = 0; i < draft->event_count; i++) {
		const struct draft_event *event = &draft->events[i];
		if (!event->trace_format)
			continue;
		put_text(out, format("%.*s", (int)strcspn(event->name, ":"), event->name));
		put_u32(out, 1);
		put_blob(out, event->trace_format);
	}
	put_zeros(out, 4 + 4 + 8); // No kallsyms, printk formats or names of commands.
	return out;
}
