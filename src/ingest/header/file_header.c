#include "ingest/header/file_header.h"

#include <inttypes.h>

#include "ingest/header/byte_order.h"
#include "ingest/header/features.h"
#include "ingest/header/preamble.h"

#define HEADER_SIZE_WITHOUT_FEATURES offsetof(struct file_header, feature_bits)

// `data` is NULL unless all of the section lies in the file.
static struct bytes bytes_of(struct bytes file, struct file_section section)
{
	struct cursor c = cursor_from(file, section.offset);
	return cursor_bytes(&c, section.size);
}

static struct file_section read_section(const struct recording *recording, struct cursor *c)
{
	uint64_t offset = cursor_u64(c);
	struct file_section section = { offset, cursor_u64(c) };
	if (recording->is_swapped)
		swap_fields(&section, sizeof(section), "88");
	return section;
}

static struct error *add_event(struct recording *recording, struct bytes attr, struct bytes ids)
{
	if (!recording->is_swapped)
		return event_list_add(&recording->events, attr, ids);
	void *attr_copy = arena_copy(&recording->arena, attr.data, attr.size);
	g_autofree void *ids_copy = g_memdup2(ids.data, ids.size);
	swap_attr(attr_copy, attr.size);
	swap_fields(ids_copy, ids.size, "{8}");
	return event_list_add(&recording->events, (struct bytes){ attr_copy, attr.size },
			      (struct bytes){ ids_copy, ids.size });
}

static struct error *read_events(struct recording *recording, struct bytes file,
				 const struct file_header *header)
{
	struct bytes entries = bytes_of(file, header->attrs);
	if (!entries.data)
		return error_format("it is cut short: its events, at offset %#" PRIx64
				    ", are missing",
				    header->attrs.offset);
	if (header->attr_entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section))
		return error_format("its header is damaged: an event cannot take %" PRIu64 " bytes",
				    header->attr_entry_size);
	uint64_t id_bytes = 0;
	for (struct cursor c = cursor_over(entries.data, entries.size);
	     cursor_left(&c) >= header->attr_entry_size;) {
		struct bytes attr =
			cursor_bytes(&c, header->attr_entry_size - sizeof(struct file_section));
		struct file_section id_section = read_section(recording, &c);
		struct bytes ids = bytes_of(file, id_section);
		id_bytes += ids.size;
		if (ids.size != id_section.size || id_bytes > file.size)
			return error_format("the ids of event %zu lie outside the file",
					    recording->events.all.count);
		struct error *err = add_event(recording, attr, ids);
		if (err)
			return err;
	}
	return NULL;
}

static void read_features(struct recording *recording, struct bytes file,
			  const struct file_header *header)
{
	struct cursor table = cursor_from(file, header->data.offset + header->data.size);
	unsigned missing = 0;
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!file_header_has(header, feature))
			continue;
		struct file_section place = read_section(recording, &table);
		struct bytes section = table.overrun ? (struct bytes){ 0 } : bytes_of(file, place);
		if (section.data && recording->is_swapped)
			feature_keep_copy(recording, feature, section);
		else
			recording->features[feature] = section;
		missing += !section.data;
	}
	warnings_count(recording->run->warnings, WARNING_DAMAGE, missing,
		       "%s is damaged or cut short: feature sections missing", recording->name);
}

// The bitmap is made of its writer's longs. Most features have low numbers, which shows their size.
static void swap_header(struct file_header *header)
{
	swap_fields(header, sizeof(*header), "{8}");
	uint64_t first = header->feature_bits[0];
	if (__builtin_popcountll(first >> 32) > __builtin_popcountll(first << 32))
		for (size_t i = 0; i < G_N_ELEMENTS(header->feature_bits); i++)
			header->feature_bits[i] =
				header->feature_bits[i] << 32 | header->feature_bits[i] >> 32;
}

static struct error *read_header(const struct recording *recording, struct bytes file,
				 struct file_header *ret)
{
	*ret = (struct file_header){ 0 };
	if (file.size)
		memcpy(ret, file.data, MIN(file.size, sizeof(*ret)));
	if (recording->is_swapped)
		swap_header(ret);
	if (ret->size < HEADER_SIZE_WITHOUT_FEATURES)
		return error_format("its header is damaged: it cannot take %" PRIu64 " bytes",
				    ret->size);
	if (file.size < ret->size || ret->data.offset > file.size)
		return error_format("it is cut short, or its header is damaged: it ends before its "
				    "first record");
	if (ret->size < sizeof(*ret))
		memset(ret->feature_bits, 0, sizeof(ret->feature_bits));
	return NULL;
}

// A recorder that ends well writes the size of its data. Without data, the table of features is
// next, and starts with the offset of its own end.
static bool is_unfinished(const struct recording *recording, struct bytes file,
			  const struct file_header *header)
{
	uint64_t table_end = header->data.offset;
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		table_end += file_header_has(header, feature) * sizeof(struct file_section);
	struct cursor rest = cursor_from(file, header->data.offset);
	return !header->data.size && cursor_left(&rest) &&
	       read_section(recording, &rest).offset != table_end;
}

struct error *file_header_read(struct recording *recording, struct bytes file,
			       struct file_section *records)
{
	struct file_header header;
	struct error *err =
		read_header(recording, file, &header) ?: read_events(recording, file, &header);
	if (err)
		return err;
	*records = recording->data = header.data;
	recording->is_compressed = file_header_has(&header, FEATURE_COMPRESSED);
	uint64_t rest = file.size - header.data.offset;
	if (header.data.size > rest) {
		warnings_add(recording->run->warnings, WARNING_DAMAGE,
			     "%s is cut short at offset %#zx: %" PRIu64
			     " bytes of records and all feature sections are missing",
			     recording->name, file.size, header.data.size - rest);
		records->size = rest;
	} else if (is_unfinished(recording, file, &header)) {
		warnings_add(recording->run->warnings, WARNING_DAMAGE,
			     "%s is unfinished (was perf record killed?): reading its records from "
			     "offset %#" PRIx64 " to the end",
			     recording->name, header.data.offset);
		records->size = rest;
	} else {
		read_features(recording, file, &header);
	}
	preamble_read(recording);
	return NULL;
}
