#include "ingest/source/stream_copy.h"

#include <errno.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files/temporary_file.h"
#include "ingest/format/side_band.h"
#include "ingest/header/file_header.h"

#define MOST_UNWRITTEN ((size_t)1 << 20) // So most streams make no file.

struct stream_copy {
	struct recording *recording;
	int fd;
	uint64_t size; // Of the file.
	bool has_failed;
	struct buffer unwritten;
	VECTOR(struct file_section) batches;
	size_t taken;
	struct buffer last_batch; // It did not fit into the file.
};

struct stream_copy *stream_copy_create(struct recording *recording)
{
	struct stream_copy *copy = g_new(struct stream_copy, 1);
	*copy = (struct stream_copy){ .recording = recording, .fd = -1 };
	const uint64_t header[] = { PERF_MAGIC_NUMBER, PIPE_HEADER_SIZE };
	buffer_append(&copy->unwritten, header, sizeof(header));
	return copy;
}

void stream_copy_destroy(struct stream_copy *copy)
{
	if (copy->fd >= 0)
		close(copy->fd);
	buffer_deinit(&copy->unwritten);
	buffer_deinit(&copy->last_batch);
	g_free(copy->batches.items);
	g_free(copy);
}

// The recorded program needs room too, if only for its map. So at least as much is left as is
// taken.
static struct error *check_room(const struct stream_copy *copy, size_t more)
{
	struct statvfs disk;
	bool is_known = fstatvfs(copy->fd, &disk) == 0 && disk.f_blocks;
	return is_known && (uint64_t)disk.f_bavail * disk.f_frsize < copy->size + 2 * more
		       ? error_format("it would take over half of the free space")
		       : NULL;
}

static void append(struct stream_copy *copy, struct bytes bytes)
{
	if (copy->has_failed)
		return;
	SCOPED(error_destroy)
	struct error *err = copy->fd < 0 ? temporary_file_open(&copy->fd) : NULL;
	err = err ?: check_room(copy, bytes.size);
	err = err ?: write_fully(copy->fd, bytes.data, bytes.size);
	copy->size += bytes.size;
	copy->has_failed = err;
	if (err)
		warnings_add(copy->recording->run->warnings, WARNING_NOTICE,
			     "%s: perf maps cannot be checked without a temporary copy in %s: %s "
			     "(set TMPDIR to another folder)",
			     copy->recording->name, g_get_tmp_dir(), err->message);
}

static void flush(struct stream_copy *copy)
{
	append(copy, (struct bytes){ copy->unwritten.data, copy->unwritten.size });
	copy->unwritten.size = 0;
}

static bool shows_generated_code(const struct record *record)
{
	struct mmap_record mmap;
	return (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
	       mmap_record_decode(record, &mmap) && mmap.cpumode == PERF_RECORD_MISC_USER &&
	       mmap.is_executable && !g_str_has_prefix(mmap.path, "[stack") &&
	       (mmap_has_no_file(&mmap) || path_is_jvm(mmap.path));
}

static bool is_needed_later(uint32_t type)
{
	if (type >= RECORD_FIRST_OF_PERF)
		return type != RECORD_FINISHED_ROUND && type != RECORD_AUXTRACE;
	return type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	       type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;
}

bool stream_copy_note(struct stream_copy *copy, struct bytes records)
{
	if (copy->has_failed)
		return false;
	size_t before = copy->unwritten.size;
	for (const struct record *record; (record = record_take(&records, false));) {
		if (!is_needed_later(record->type))
			continue;
		if (shows_generated_code(record)) {
			copy->unwritten.size = before;
			flush(copy);
			return true;
		}
		buffer_append(&copy->unwritten, record, record_extent(record));
	}
	if (copy->unwritten.size > MOST_UNWRITTEN)
		flush(copy);
	return false;
}

bool stream_copy_add(struct stream_copy *copy, struct bytes records)
{
	struct file_section batch = { copy->size, records.size };
	append(copy, records);
	if (copy->has_failed)
		buffer_append(&copy->last_batch, records.data, records.size);
	else
		*VECTOR_PUSH(&copy->batches) = batch;
	return !copy->has_failed;
}

void stream_copy_finish(struct stream_copy *copy)
{
	copy->recording->copy = g_mapped_file_new_from_fd(copy->fd, FALSE, NULL);
}

bool stream_copy_has_more(const struct stream_copy *copy)
{
	return copy->taken < copy->batches.count || copy->last_batch.size;
}

struct error *stream_copy_take(struct stream_copy *copy, struct buffer *records)
{
	if (copy->taken == copy->batches.count) {
		buffer_append(records, copy->last_batch.data, copy->last_batch.size);
		copy->last_batch.size = 0;
		// The stream may go on for long, and has no more use for the file.
		if (copy->fd >= 0)
			close(copy->fd);
		copy->fd = -1;
		return NULL;
	}
	struct file_section batch = copy->batches.items[copy->taken++];
	ssize_t size = pread(copy->fd, buffer_reserve(records, batch.size), batch.size,
			     (off_t)batch.offset);
	if (size != (ssize_t)batch.size)
		return error_from_errno(size < 0 ? errno : EIO);
	records->size += batch.size;
	return NULL;
}
