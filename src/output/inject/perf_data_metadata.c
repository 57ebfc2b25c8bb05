#include "output/inject/perf_data_metadata.h"

#include "output/inject/convert_sample.h"
#include "output/inject/record_packer.h"
#include "output/text/number_text.h"

#define NAME_ALIGNMENT 64
#define COMPRESSION_ZSTD 1

void append_alignment(struct buffer *out, size_t start, size_t unit)
{
	append_padding(out, 0, unit, (out->size - start) % unit ?: unit);
}

size_t record_open(struct buffer *out, uint32_t type, uint16_t misc)
{
	size_t start = out->size;
	buffer_append(out, &(struct record){ .type = type, .misc = misc }, sizeof(struct record));
	return start;
}

bool record_close(struct buffer *out, size_t start)
{
	append_alignment(out, start, 8);
	if (out->size - start > UINT16_MAX) {
		out->size = start;
		return false;
	}
	((struct record *)(out->data + start))->size = (uint16_t)(out->size - start);
	return true;
}

// An older perf reads a pipe whatever the size of its attrs, but no file with larger ones than its
// own. So on the way from one to the other, new fields go unless they are used.
static size_t needed_attr_size(const struct recording *recording, struct bytes attr)
{
	size_t size = attr.size;
	while (recording->is_pipe_layout && size >= PERF_ATTR_SIZE_VER7 + 8 &&
	       !*(const unaligned_u64 *)(attr.data + size - 8))
		size -= 8;
	return size;
}

size_t common_attr_size(const struct recording *recording)
{
	size_t size = 0;
	for (size_t i = 0; i < recording->events.all.count; i++)
		size = MAX(size,
			   needed_attr_size(recording, recording->events.all.items[i].raw_attr));
	return size;
}

void append_ids(struct buffer *out, const struct event *event)
{
	buffer_append(out, event->ids.items, event->ids.count * sizeof(*event->ids.items));
}

static void append_name(struct buffer *out, const char *name)
{
	size_t size = strlen(name) + 1;
	append_u32(out, (uint32_t)((size + NAME_ALIGNMENT - 1) / NAME_ALIGNMENT * NAME_ALIGNMENT));
	buffer_append(out, name, size);
	append_alignment(out, out->size - size, NAME_ALIGNMENT);
}

void append_command_line(struct buffer *out, const char *const *words)
{
	append_u32(out, g_strv_length((char **)words));
	for (; *words; words++)
		append_name(out, *words);
}

void append_event_descriptions(struct buffer *out, const struct recording *recording, bool converts)
{
	const struct event_list *events = &recording->events;
	size_t attr_size = common_attr_size(recording);
	append_u32(out, (uint32_t)events->all.count);
	append_u32(out, (uint32_t)attr_size);
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		convert_attr(event, converts, attr_size, out);
		append_u32(out, (uint32_t)event->ids.count);
		append_name(out, event->name);
		append_ids(out, event);
	}
}

void append_compression(struct buffer *out, uint32_t ratio)
{
	append_u32(out, 0); // The version.
	append_u32(out, COMPRESSION_ZSTD);
	append_u32(out, PACKING_LEVEL);
	append_u32(out, ratio);
	append_u32(out, MOST_UNPACKED_BYTES);
}

void append_build_id(struct buffer *out, bool is_record, const struct build_id_record *entry)
{
	size_t start = record_open(out, is_record ? RECORD_HEADER_BUILD_ID : 0,
				   (uint16_t)(entry->cpumode | MISC_BUILD_ID_HAS_SIZE));
	append_u32(out, (uint32_t)entry->pid);
	struct build_id id = build_id_as_recorded(&entry->id);
	buffer_append(out, id.bytes, BUILD_ID_RECORDED_BYTES);
	buffer_append(out, (const uint8_t[4]){ id.size }, 4);
	buffer_append(out, entry->path, strlen(entry->path) + 1);
	record_close(out, start);
}
