// File layout:  header, ids, attrs, records, table of features, features
// Pipe layout:  short header, records that hold the attrs and features, records
#include "output/inject/perf_data_writer.h"

#include <errno.h>
#include <unistd.h>

#include "base/advice.h"
#include "ingest/header/features.h"
#include "ingest/header/file_header.h"
#include "output/inject/convert_sample.h"
#include "output/inject/perf_data_metadata.h"
#include "output/inspect/header_text.h"
#include "output/path_ids.h"

#define FIRST_FOREIGN_FEATURE 128 // From here they are simpleperf's, which perf refuses in a pipe.

struct perf_data_writer {
	const struct recording *model;
	struct perf_data_shape shape;
	struct destination to;
	struct file_header header;
	struct path_ids listed, hit;
	struct buffer added_build_ids;
	struct buffer auxtrace_index; // Of struct file_section.
	struct buffer scratch;
	struct time_range sample_times; // Zeros for those of the model.
	struct buffer last_features;	// What follows the records, since the last extension.
};

bool perf_data_writer_replaces(uint32_t type)
{
	return type == RECORD_HEADER_ATTR || type == RECORD_HEADER_FEATURE ||
	       type == RECORD_HEADER_TRACING_DATA || type == RECORD_COMPRESSED ||
	       type == RECORD_COMPRESSED2;
}

static struct error *flush_scratch(struct perf_data_writer *writer)
{
	size_t size = writer->scratch.size;
	writer->scratch.size = 0;
	return destination_write(writer->to, writer->scratch.data, size);
}

// perf gives up on a whole file for one section that is damaged, or empty where it may not be.
static bool copy_feature(const struct recording *model, unsigned feature, struct buffer *out)
{
	struct bytes section = model->features[feature];
	if (!section.data || (!section.size && feature < FEATURE_BRANCH_STACK))
		return false;
	if (!header_section_is_sound(model, feature)) {
		warnings_add(model->run->warnings, WARNING_DAMAGE,
			     "%s: feature section %u is damaged, and was left out", model->name,
			     feature);
		return false;
	}
	buffer_append(out, section.data, section.size);
	return true;
}

// Entry by entry, so that a damaged end is left behind, and an id that is not of the file that ran.
static void append_sound_ids(const struct perf_data_writer *writer, struct cursor entries,
			     struct buffer *out)
{
	for (struct build_id_record entry; feature_next_build_id(&entries, &entry);) {
		const struct build_id *correction = path_ids_correction(&writer->hit, &entry);
		entry.id = correction ? *correction : entry.id;
		if (!correction || correction->size)
			append_build_id(out, writer->shape.is_pipe_layout, &entry);
	}
}

static bool append_build_ids(const struct perf_data_writer *writer, struct buffer *out)
{
	size_t start = out->size;
	const struct buffer *added = &writer->added_build_ids;
	append_sound_ids(writer, feature_cursor(writer->model, FEATURE_BUILD_ID), out);
	append_sound_ids(writer, cursor_over(added->data, added->size), out);
	return out->size > start;
}

// Returns whether the output has the feature.
static bool append_feature(const struct perf_data_writer *writer, unsigned feature, uint32_t ratio,
			   struct buffer *out)
{
	struct bytes old = writer->model->features[feature];
	switch (feature) {
	case FEATURE_DIR_FORMAT:
		return false;
	case FEATURE_COMPRESSED:
		if (writer->shape.is_compressed)
			append_compression(out, ratio);
		return writer->shape.is_compressed;
	case FEATURE_EVENT_DESC:
		if (old.data)
			append_event_descriptions(out, writer->model,
						  writer->shape.has_converted_samples);
		return old.data;
	case FEATURE_BUILD_ID:
		return append_build_ids(writer, out);
	case FEATURE_SAMPLE_TIME:
		if (!writer->sample_times.last)
			return copy_feature(writer->model, feature, out);
		append_u64(out, writer->sample_times.first);
		append_u64(out, writer->sample_times.last);
		return true;
	case FEATURE_AUXTRACE:
		if (old.data) {
			append_u64(out, writer->auxtrace_index.size / sizeof(struct file_section));
			buffer_append(out, writer->auxtrace_index.data,
				      writer->auxtrace_index.size);
		}
		return old.data;
	default:
		return copy_feature(writer->model, feature, out);
	}
}

// A pipe names its events by their ids, so one that has none gets one that no sample has.
static uint64_t naming_id(const struct event *event)
{
	return event->ids.count ? event->ids.items[0] : INT64_MAX - event->index;
}

static void append_name_records(const struct event_list *events, bool of_all, struct buffer *out)
{
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		if (event->ids.count && !of_all)
			continue;
		size_t start = record_open(out, RECORD_EVENT_UPDATE, 0);
		append_u64(out, EVENT_UPDATE_NAME);
		append_u64(out, naming_id(event));
		buffer_append(out, event->name, strlen(event->name) + 1);
		record_close(out, start);
	}
}

static void append_feature_record(const struct perf_data_writer *writer, unsigned feature,
				  struct buffer *out)
{
	size_t start = record_open(out, RECORD_HEADER_FEATURE, 0);
	append_u64(out, feature);
	size_t contents = out->size;
	// An empty one would be taken for the end of the features.
	if (!append_feature(writer, feature, 1, out) || out->size == contents) {
		out->size = start;
		return;
	}
	bool may_be_padded =
		(out->size - start) % 8 == 0 || header_section_ends_plainly(writer->model, feature);
	bool fits = feature < FIRST_FOREIGN_FEATURE && may_be_padded && record_close(out, start);
	if (!fits)
		out->size = start;
	if (feature == FEATURE_EVENT_DESC)
		append_name_records(&writer->model->events, !fits, out);
	else if (!fits)
		warnings_add(writer->model->run->warnings, WARNING_NOTICE,
			     "feature section %u does not fit into a pipe%s", feature,
			     advice_text(ADVICE_FILE_KEEPS_IT));
}

static void append_tracing_record(struct bytes tracing, struct buffer *out)
{
	if (!tracing.size)
		return;
	size_t start = record_open(out, RECORD_HEADER_TRACING_DATA, 0);
	append_u32(out, (uint32_t)(tracing.size + 7) & ~7U);
	record_close(out, start);
	buffer_append(out, tracing.data, tracing.size);
	append_alignment(out, start, 8);
}

static struct error *append_pipe_start(const struct perf_data_writer *writer, struct buffer *out)
{
	const struct recording *model = writer->model;
	buffer_append_string(out, PERF_MAGIC);
	append_u64(out, PIPE_HEADER_SIZE);
	for (size_t i = 0; i < model->events.all.count; i++) {
		const struct event *event = &model->events.all.items[i];
		size_t start = record_open(out, RECORD_HEADER_ATTR, 0);
		convert_attr(event, writer->shape.has_converted_samples, event->raw_attr.size, out);
		append_ids(out, event);
		if (!event->ids.count)
			append_u64(out, naming_id(event));
		if (!record_close(out, start))
			return error_format("the event %s has too many ids for a pipe%s",
					    event->name, advice_text(ADVICE_WRITE_TO_FILE));
	}
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++)
		if (feature != FEATURE_TRACING_DATA && feature != FEATURE_BUILD_ID &&
		    feature != FEATURE_AUXTRACE)
			append_feature_record(writer, feature, out);
	append_tracing_record(model->features[FEATURE_TRACING_DATA], out);
	append_build_ids(writer, out);
	return NULL;
}

// The header stays blank until the file is whole.
static void append_file_start(struct perf_data_writer *writer, struct buffer *out)
{
	const struct event_list *events = &writer->model->events;
	struct file_header *header = &writer->header;
	buffer_append(out, header, sizeof(*header));
	for (size_t i = 0; i < events->all.count; i++)
		append_ids(out, &events->all.items[i]);

	size_t attr_size = common_attr_size(writer->model);
	struct file_section ids = { .offset = sizeof(*header) };
	header->attrs.offset = out->size;
	for (size_t i = 0; i < events->all.count; i++) {
		const struct event *event = &events->all.items[i];
		convert_attr(event, writer->shape.has_converted_samples, attr_size, out);
		ids = (struct file_section){ ids.offset + ids.size, event->ids.count * 8 };
		buffer_append(out, &ids, sizeof(ids));
	}
	memcpy(header->magic, PERF_MAGIC, sizeof(header->magic));
	header->size = sizeof(*header);
	header->attr_entry_size = attr_size + sizeof(ids);
	header->attrs.size = out->size - header->attrs.offset;
	header->data.offset = out->size;
}

struct error *perf_data_writer_create(const struct recording *model, struct perf_data_shape shape,
				      struct destination to, struct perf_data_writer **ret)
{
	struct perf_data_writer *writer = g_new(struct perf_data_writer, 1);
	*writer = (struct perf_data_writer){
		.model = model,
		.shape = shape,
		.to = to,
	};
	struct cursor build_ids = feature_cursor(model, FEATURE_BUILD_ID);
	for (struct build_id_record entry; feature_next_build_id(&build_ids, &entry);)
		if (!cpumode_is_guest(entry.cpumode))
			path_ids_add(&writer->listed, entry.path, &entry.id);

	struct error *err = NULL;
	if (shape.is_pipe_layout)
		err = append_pipe_start(writer, &writer->scratch);
	else
		append_file_start(writer, &writer->scratch);
	err = err ?: flush_scratch(writer);
	if (err)
		perf_data_writer_destroy(writer);
	else
		*ret = writer;
	return err;
}

void perf_data_writer_destroy(struct perf_data_writer *writer)
{
	path_ids_deinit(&writer->listed);
	path_ids_deinit(&writer->hit);
	buffer_deinit(&writer->added_build_ids);
	buffer_deinit(&writer->auxtrace_index);
	buffer_deinit(&writer->scratch);
	buffer_deinit(&writer->last_features);
	g_free(writer);
}

// perf finds AUX payloads through an index of their offsets in the file, and those have moved.
static void index_auxtrace(struct perf_data_writer *writer, struct bytes records)
{
	uint64_t position = writer->header.data.offset + writer->header.data.size;
	for (size_t at = 0; at < records.size;) {
		const struct record *record = (const void *)(records.data + at);
		struct file_section entry = { position + at, record->size };
		if (record->type == RECORD_AUXTRACE)
			buffer_append(&writer->auxtrace_index, &entry, sizeof(entry));
		at += record_extent(record);
	}
}

struct error *perf_data_writer_add(struct perf_data_writer *writer, struct bytes records)
{
	if (writer->model->features[FEATURE_AUXTRACE].data && !writer->shape.is_pipe_layout)
		index_auxtrace(writer, records);
	writer->header.data.size += records.size;
	return destination_write(writer->to, records.data, records.size);
}

void perf_data_writer_check_build_id(struct perf_data_writer *writer,
				     const struct build_id_record *entry)
{
	path_ids_add(&writer->hit, entry->path, &entry->id);
}

struct error *perf_data_writer_add_build_id(struct perf_data_writer *writer,
					    const struct build_id_record *entry)
{
	perf_data_writer_check_build_id(writer, entry);
	if (!path_ids_add(&writer->listed, entry->path, &entry->id) || !entry->id.size)
		return NULL;
	bool is_record = writer->shape.is_pipe_layout;
	append_build_id(is_record ? &writer->scratch : &writer->added_build_ids, is_record, entry);
	return flush_scratch(writer);
}

static void append_features(struct perf_data_writer *writer, uint32_t ratio, struct buffer *out)
{
	struct file_header *header = &writer->header;
	struct buffer contents = { 0 };
	struct file_section table[FEATURE_COUNT];
	size_t count = 0;
	memset(header->feature_bits, 0, sizeof(header->feature_bits));
	for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
		size_t start = contents.size;
		if (!append_feature(writer, feature, ratio, &contents))
			continue;
		header->feature_bits[feature / 64] |= UINT64_C(1) << (feature % 64);
		table[count++] = (struct file_section){ start, contents.size - start };
	}
	for (size_t i = 0; i < count; i++)
		table[i].offset += header->data.offset + header->data.size + count * sizeof(*table);
	buffer_append(out, table, count * sizeof(*table));
	buffer_append(out, contents.data, contents.size);
	buffer_deinit(&contents);
}

static struct error *write_at(const struct perf_data_writer *writer, uint64_t offset,
			      const void *data, size_t size)
{
	if (lseek(writer->to.fd, (off_t)offset, SEEK_SET) < 0)
		return error_wrap(error_from_errno(errno), "cannot write to %s", writer->to.name);
	return destination_write(writer->to, data, size);
}

struct error *perf_data_writer_finish(struct perf_data_writer *writer, uint64_t unpacked_bytes)
{
	if (writer->shape.is_pipe_layout)
		return NULL;
	struct file_header *header = &writer->header;
	// A file without records would look like the work of a killed recorder.
	if (!header->data.size) {
		record_close(&writer->scratch,
			     record_open(&writer->scratch, RECORD_FINISHED_ROUND, 0));
		header->data.size = writer->scratch.size;
	}
	uint64_t ratio = (unpacked_bytes + header->data.size / 2) / header->data.size;
	append_features(writer, (uint32_t)MAX(ratio, 1), &writer->scratch);
	return flush_scratch(writer) ?: write_at(writer, 0, header, sizeof(*header));
}

void perf_data_writer_set_sample_times(struct perf_data_writer *writer, struct time_range times)
{
	writer->sample_times = times;
}

// This takes no space that the file did not have.
static void restore(const struct perf_data_writer *writer, const struct file_header *header)
{
	const struct buffer *features = &writer->last_features;
	uint64_t end = header->data.offset + header->data.size;
	if (ftruncate(writer->to.fd, (off_t)(end + features->size)) == 0)
		error_destroy(write_at(writer, end, features->data, features->size)
				      ?: write_at(writer, 0, header, sizeof(*header)));
}

// The new records overwrite the features, so meanwhile the header says that there are none.
struct error *perf_data_writer_extend(struct perf_data_writer *writer, struct bytes records)
{
	static const struct record round = { RECORD_FINISHED_ROUND, .size = sizeof(round) };
	if (writer->shape.is_pipe_layout)
		return perf_data_writer_add(writer, records);
	const struct file_header old = writer->header;
	struct file_header *header = &writer->header;
	if (!old.data.size && !records.size) // As when finishing.
		records = (struct bytes){ (const uint8_t *)&round, sizeof(round) };
	memset(header->feature_bits, 0, sizeof(header->feature_bits));
	struct error *err = write_at(writer, 0, header, sizeof(*header));
	err = err ?: write_at(writer, old.data.offset + old.data.size, NULL, 0);
	err = err ?: perf_data_writer_add(writer, records);
	struct buffer features = { 0 };
	append_features(writer, 1, &features);
	err = err ?: destination_write(writer->to, features.data, features.size);
	err = err ?: write_at(writer, 0, header, sizeof(*header));
	if (err)
		restore(writer, &old);
	buffer_deinit(&writer->last_features);
	writer->last_features = features;
	return err;
}
