#include "ingest/source/packed_stream.h"

#include <archive.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <pthread.h>

// Loaded only when needed: with libxml2, ICU and libstdc++ it would take a third of every start.
// Written once, by load_library().
static struct {
	char *error;
	__typeof__(archive_error_string) *archive_error_string;
	__typeof__(archive_read_data) *archive_read_data;
	__typeof__(archive_read_free) *archive_read_free;
	__typeof__(archive_read_new) *archive_read_new;
	__typeof__(archive_read_next_header) *archive_read_next_header;
	__typeof__(archive_read_open) *archive_read_open;
	__typeof__(archive_read_support_filter_gzip) *archive_read_support_filter_gzip;
	__typeof__(archive_read_support_filter_xz) *archive_read_support_filter_xz;
	__typeof__(archive_read_support_filter_zstd) *archive_read_support_filter_zstd;
	__typeof__(archive_read_support_format_empty) *archive_read_support_format_empty;
	__typeof__(archive_read_support_format_raw) *archive_read_support_format_raw;
} library;

static void load_library(void)
{
	void *handle = dlopen("libarchive.so.13", RTLD_LAZY);
	if (!handle) {
		library.error = g_strdup(dlerror());
		return;
	}
#define LOAD(name) library.name = dlsym(handle, #name)
	LOAD(archive_error_string);
	LOAD(archive_read_data);
	LOAD(archive_read_free);
	LOAD(archive_read_new);
	LOAD(archive_read_next_header);
	LOAD(archive_read_open);
	LOAD(archive_read_support_filter_gzip);
	LOAD(archive_read_support_filter_xz);
	LOAD(archive_read_support_filter_zstd);
	LOAD(archive_read_support_format_empty);
	LOAD(archive_read_support_format_raw);
}

struct packed_stream {
	struct byte_stream stream;
	const struct recording *recording;
	struct byte_stream *packed;
	struct archive *archive;
	struct error *read_error; // From `packed`; libarchive cannot carry it.
	uint64_t unpacked_size;
};

static la_ssize_t read_packed(struct archive *archive G_GNUC_UNUSED, void *data, const void **ret)
{
	struct packed_stream *packed = data;
	struct bytes at_hand = { 0 };
	if (!packed->read_error)
		packed->read_error = byte_stream_peek(packed->packed, 1, &at_hand);
	byte_stream_consume(packed->packed, at_hand.size);
	*ret = at_hand.data;
	return packed->read_error ? ARCHIVE_FATAL : (la_ssize_t)at_hand.size;
}

static const char *reason(const struct packed_stream *packed)
{
	return library.archive_error_string(packed->archive) ?: "it is cut short";
}

static struct error *fill(struct byte_stream *stream, uint8_t *to, size_t room, size_t *filled)
{
	struct packed_stream *packed = CONTAINER_OF(stream, struct packed_stream, stream);
	la_ssize_t count = library.archive_read_data(packed->archive, to, room);
	*filled = count < 0 ? 0 : (size_t)count;
	packed->unpacked_size += *filled;
	stream->has_ended = count <= 0;
	if (count < 0 && !packed->read_error)
		warnings_add(packed->recording->run->warnings, WARNING_DAMAGE,
			     "%s cannot be unpacked beyond offset %#" PRIx64 " of its contents: %s",
			     packed->recording->name, packed->unpacked_size, reason(packed));
	return TAKE(packed->read_error);
}

static void destroy(struct byte_stream *stream)
{
	struct packed_stream *packed = CONTAINER_OF(stream, struct packed_stream, stream);
	library.archive_read_free(packed->archive);
	byte_stream_destroy(packed->packed);
	error_destroy(packed->read_error);
	g_free(packed);
}

struct error *packed_stream_open(const struct recording *recording, struct byte_stream **stream)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_library);
	if (library.error)
		return error_format("to unpack it needs libarchive: %s", library.error);
	struct packed_stream *packed = g_new(struct packed_stream, 1);
	*packed = (struct packed_stream){
		.stream = { .fill = fill, .destroy = destroy },
		.recording = recording,
		.packed = *stream,
		.archive = library.archive_read_new(),
	};
	*stream = &packed->stream;
	if (!packed->archive)
		g_error("failed to allocate a decompressor");
	library.archive_read_support_filter_gzip(packed->archive);
	library.archive_read_support_filter_zstd(packed->archive);
	library.archive_read_support_filter_xz(packed->archive);
	library.archive_read_support_format_raw(packed->archive);
	library.archive_read_support_format_empty(packed->archive);
	struct archive_entry *entry;
	int status = library.archive_read_open(packed->archive, packed, NULL, read_packed, NULL)
			     ?: library.archive_read_next_header(packed->archive, &entry);
	packed->stream.has_ended = status == ARCHIVE_EOF;
	if (status < 0)
		return TAKE(packed->read_error)
			       ?: error_format("it cannot be unpacked: %s", reason(packed));
	return NULL;
}
