#include "ingest/source/thread_files.h"

#include "ingest/format/side_band.h"

static uint64_t count_buffers(const struct record *id_index, bool is_swapped)
{
	size_t size = record_header(id_index, is_swapped).size;
	struct cursor c = cursor_over(id_index->body, size - sizeof(*id_index));
	uint64_t count = is_swapped ? __builtin_bswap64(cursor_u64(&c)) : cursor_u64(&c);
	const struct id_index_entry *entries = cursor_take(&c, count, sizeof(*entries));
	uint64_t buffers = 0;
	for (uint64_t i = 0; entries && i < count; i++) {
		uint64_t buffer = entries[i].buffer;
		buffer = is_swapped ? __builtin_bswap64(buffer) : buffer;
		if (buffer < MOST_THREAD_FILES)
			buffers = MAX(buffers, buffer + 1);
	}
	return buffers;
}

// perf writes a file for each ring buffer, and ID_INDEX records give each event's buffer.
static uint64_t count_recorded(const struct recording *recording)
{
	bool is_swapped = recording->is_swapped;
	struct bytes rest = recording_main_records(recording);
	uint64_t count = 0;
	for (const struct record *record; (record = record_take(&rest, is_swapped));) {
		bool is_index = record_header(record, is_swapped).type == RECORD_ID_INDEX;
		uint64_t buffers = is_index ? count_buffers(record, is_swapped) : 0;
		count = MAX(count, buffers);
	}
	return count;
}

struct error *thread_files_count(const struct recording *recording, const char *folder,
				 unsigned *ret)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(GDir) listing = g_dir_open(folder, 0, &failure);
	if (!listing)
		return error_format("%s", failure->message);
	guint64 count = recording->features[FEATURE_DIR_FORMAT].data != NULL, number;
	for (const char *name; (name = g_dir_read_name(listing));)
		if (g_str_has_prefix(name, "data.") &&
		    g_ascii_string_to_unsigned(name + strlen("data."), 10, 0, UINT32_MAX, &number,
					       NULL))
			count = MAX(count, number + 1);
	if (count > MOST_THREAD_FILES)
		return error_format("it has more than %d data.N files", MOST_THREAD_FILES);
	// `perf record --kcore` also makes a folder, but keeps all buffers in the main file.
	uint64_t recorded = count ? count_recorded(recording) : 0;
	*ret = (unsigned)MAX(count, recorded);
	return NULL;
}
