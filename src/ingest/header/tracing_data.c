#include "ingest/header/tracing_data.h"

#include <inttypes.h>
#include <stdio.h>

#define TRACING_MAGIC "\027\010\104tracing"
#define FORMAT_HEAD_SIZE 512 // Holds the lines with the name and the id.

// The section keeps the byte order of its machine, whatever the rest of the file has.
struct tracing_reader {
	struct recording *recording;
	struct cursor *c;
	GHashTable *formats; // Id to struct trace_format.
};

static uint32_t read_u32(const struct tracing_reader *reader)
{
	uint32_t value = cursor_u32(reader->c);
	return reader->recording->tracing.is_big_endian ? GUINT32_FROM_BE(value)
							: GUINT32_FROM_LE(value);
}

static struct bytes read_blob(const struct tracing_reader *reader)
{
	uint64_t size = cursor_u64(reader->c);
	return cursor_bytes(reader->c, reader->recording->tracing.is_big_endian
					       ? GUINT64_FROM_BE(size)
					       : GUINT64_FROM_LE(size));
}

static void read_system(const struct tracing_reader *reader, const char *system)
{
	struct arena *arena = &reader->recording->arena;
	const struct trace_abi abi = { reader->recording->tracing.is_big_endian,
				       reader->recording->tracing.long_size };
	for (uint32_t count = read_u32(reader); count && !reader->c->overrun; count--) {
		struct bytes text = read_blob(reader);
		if (!text.size)
			continue;
		char head[FORMAT_HEAD_SIZE] = "", name[FORMAT_HEAD_SIZE];
		memcpy(head, text.data, MIN(text.size, sizeof(head) - 1));
		uint32_t id;
		if (sscanf(head, "name: %s ID: %" SCNu32, name, &id) != 2)
			continue;
		struct trace_format format = { system, arena_strdup(arena, name), text, id,
					       .fields = trace_fields_parse(text, id, abi, arena) };
		g_hash_table_insert(reader->formats, GUINT_TO_POINTER(id),
				    arena_copy(arena, &format, sizeof(format)));
	}
}

static void describe_events(const struct tracing_reader *reader)
{
	const struct event_list *events = &reader->recording->events;
	for (size_t i = 0; i < events->all.count; i++) {
		struct event *event = &events->all.items[i];
		if (event->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		const struct trace_format *format = event->trace_format =
			g_hash_table_lookup(reader->formats, GSIZE_TO_POINTER(event->attr.config));
		if (format && !event->name)
			event->name = g_strdup_printf("%s:%s", format->system, format->name);
	}
}

void tracing_data_read(struct recording *recording, struct cursor *c)
{
	const void *magic = cursor_take(c, strlen(TRACING_MAGIC), 1);
	c->overrun |= magic && memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0;
	cursor_string(c); // The version.
	recording->tracing.is_big_endian = cursor_u8(c);
	recording->tracing.long_size = cursor_u8(c) == 4 ? 4 : 8;
	cursor_u32(c); // The page size.

	g_autoptr(GHashTable) formats = g_hash_table_new(NULL, NULL);
	const struct tracing_reader reader = { recording, c, formats };
	// Two blobs describe ftrace's ring buffer, which perf does not use.
	for (int blob = 0; blob < 2; blob++) {
		cursor_string(c);
		read_blob(&reader);
	}
	read_system(&reader, "ftrace");
	for (uint32_t count = read_u32(&reader); count && !c->overrun; count--)
		read_system(&reader, cursor_string(c));
	cursor_take(c, read_u32(&reader), 1); // kallsyms, which perf leaves empty.
	recording->tracing.printk_formats = cursor_bytes(c, read_u32(&reader));
	describe_events(&reader);
}
