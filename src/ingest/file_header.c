#include "ingest/file_header.h"

#include <inttypes.h>

#define HEADER_SIZE_WITHOUT_FEATURES offsetof(struct file_header, feature_bits)

// `data` is NULL unless all of the section lies in the file.
static struct bytes bytes_of(struct bytes file, struct file_section section)
{
	struct cursor c = cursor_over(file.data, file.size);
	cursor_take(&c, section.offset, 1);
	return cursor_bytes(&c, section.size);
}

static struct file_section read_section(struct cursor *c)
{
	uint64_t offset = cursor_u64(c);
	return (struct file_section){ offset, cursor_u64(c) };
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
		struct file_section id_section = read_section(&c);
		struct bytes ids = bytes_of(file, id_section);
		id_bytes += ids.size;
		if (ids.size != id_section.size || id_bytes > file.size)
			return error_format("the ids of event %zu lie outside the file",
					    recording->events.all.count);
		struct error *err = event_list_add(&recording->events, attr, ids);
		if (err)
			return err;
	}
	return NULL;
}

static void read_features(struct recording *recording, struct bytes file,
			  const struct file_header *header)
{
	struct cursor table = cursor_over(file.data, file.size);
	cursor_take(&table, header->data.offset + header->data.size, 1);
	unsigned missing = 0;
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		if (!file_header_has(header, feature))
			continue;
		struct file_section section = read_section(&table);
		if (!table.overrun)
			recording->features[feature] = bytes_of(file, section);
		missing += !recording->features[feature].data;
	}
	warnings_count(recording->run->warnings, WARNING_DAMAGE, missing,
		       "%s is damaged or cut short: feature sections missing", recording->name);
}

struct error *file_header_read(struct recording *recording, struct bytes file,
			       struct file_header *ret)
{
	*ret = (struct file_header){ 0 };
	memcpy(ret, file.data, MIN(file.size, sizeof(*ret)));
	if (ret->size < HEADER_SIZE_WITHOUT_FEATURES)
		return error_format("its header is damaged: it cannot take %" PRIu64 " bytes",
				    ret->size);
	if (file.size < ret->size || ret->data.offset > file.size)
		return error_format("it is cut short, or its header is damaged: it ends before its "
				    "first record");
	if (ret->size < sizeof(*ret))
		memset(ret->feature_bits, 0, sizeof(ret->feature_bits));
	struct error *err = read_events(recording, file, ret);
	if (err)
		return err;

	recording->data = ret->data;
	uint64_t rest = file.size - ret->data.offset;
	const struct record *first = (const void *)(file.data + ret->data.offset);
	if (ret->data.size > rest) {
		warnings_add(recording->run->warnings, WARNING_DAMAGE,
			     "%s is cut short at offset %#zx: %" PRIu64
			     " bytes of records and all feature sections are missing",
			     recording->name, file.size, ret->data.size - rest);
		ret->data.size = rest;
	} else if (!ret->data.size && rest >= sizeof(*first) && record_header_is_sound(first)) {
		warnings_add(recording->run->warnings, WARNING_DAMAGE,
			     "%s is unfinished (was perf record killed?): reading its records from "
			     "offset %#" PRIx64 " to the end",
			     recording->name, ret->data.offset);
		ret->data.size = rest;
	} else {
		read_features(recording, file, ret);
	}
	return NULL;
}
