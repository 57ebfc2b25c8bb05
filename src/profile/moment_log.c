// A block holds, for each field of each moment, its difference from that of the moment before, in
// LEB128 and with the sign in the lowest bit.
#include "profile/moment_log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/leb128.h"
#include "base/pages.h"
#include "base/vector.h"

#define MOST_BYTES_IN_MEMORY ((uint64_t)8 << 20)
#define MOST_BLOCK_BYTES (MOMENTS_PER_BLOCK * 3 * LEB128_MOST_BYTES)

struct block {
	const struct moment_writer *writer;
	uint8_t *bytes; // NULL if they are in the file.
	off_t offset;
	uint32_t size, count;
};

struct moment_writer {
	struct moment_log *log;
	uint32_t first_number;
	struct moment last;
	uint32_t size, count;
	uint8_t bytes[MOST_BLOCK_BYTES];
};

struct moment_log {
	atomic_uint_fast64_t size; // Of all blocks. Adding to it reserves a place in the file.
	pthread_mutex_t lock;	   // Guards the rest, while there are writers at work.
	VECTOR(struct block) blocks;
	VECTOR(struct moment_writer *) writers;
	int fd; // -1 until it is needed.
};

struct moment_log *moment_log_create(void)
{
	struct moment_log *log = g_new0(struct moment_log, 1);
	pthread_mutex_init(&log->lock, NULL);
	log->fd = -1;
	return log;
}

void moment_log_destroy(struct moment_log *log)
{
	for (size_t i = 0; i < log->blocks.count; i++)
		g_free(log->blocks.items[i].bytes);
	for (size_t i = 0; i < log->writers.count; i++)
		g_free(log->writers.items[i]);
	if (log->fd >= 0)
		close(log->fd);
	g_free(log->blocks.items);
	g_free(log->writers.items);
	pthread_mutex_destroy(&log->lock);
	g_free(log);
}

struct moment_writer *moment_writer_create(struct moment_log *log)
{
	struct moment_writer *writer = pages_alloc(sizeof(*writer));
	memset(writer, 0, offsetof(struct moment_writer, bytes));
	writer->log = log;
	pthread_mutex_lock(&log->lock);
	*VECTOR_PUSH(&log->writers) = writer;
	pthread_mutex_unlock(&log->lock);
	return writer;
}

static bool write_to_file(struct moment_log *log, const struct block *block)
{
	pthread_mutex_lock(&log->lock);
	if (log->fd < 0)
		log->fd = open(g_get_tmp_dir(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
	int fd = log->fd;
	pthread_mutex_unlock(&log->lock);
	return pwrite(fd, block->writer->bytes, block->size, block->offset) == (ssize_t)block->size;
}

// A full or missing temporary folder costs memory, and not the result.
static void end_block(struct moment_writer *writer)
{
	struct moment_log *log = writer->log;
	uint64_t offset = atomic_fetch_add(&log->size, writer->size);
	struct block block = { writer, NULL, (off_t)(offset - MOST_BYTES_IN_MEMORY), writer->size,
			       writer->count };
	if (offset < MOST_BYTES_IN_MEMORY || !write_to_file(log, &block))
		block.bytes = g_memdup2(writer->bytes, writer->size);
	pthread_mutex_lock(&log->lock);
	*VECTOR_PUSH(&log->blocks) = block;
	pthread_mutex_unlock(&log->lock);
	writer->last = (struct moment){ 0 };
	writer->size = writer->count = 0;
}

void moment_writer_add(struct moment_writer *writer, struct moment moment)
{
	struct moment last = writer->last;
	uint8_t *at = writer->bytes + writer->size;
	at = leb128_put(at, zigzag((int64_t)(moment.time - last.time)));
	at = leb128_put(at, zigzag((int64_t)(moment.period - last.period)));
	at = leb128_put(at, zigzag((int32_t)(moment.number - last.number)));
	writer->size = (uint32_t)(at - writer->bytes);
	writer->last = moment;
	if (++writer->count == MOMENTS_PER_BLOCK)
		end_block(writer);
}

void moment_writer_finish(struct moment_writer *writer, uint32_t first_number)
{
	writer->first_number = first_number;
	if (writer->count)
		end_block(writer);
}

size_t moment_log_block_count(const struct moment_log *log)
{
	return log->blocks.count;
}

const struct moment_writer *moment_log_block_writer(const struct moment_log *log, size_t block)
{
	return log->blocks.items[block].writer;
}

// The bytes are our own, so they need no cursor.
static inline uint64_t take_difference(const uint8_t **at)
{
	uint64_t value = 0;
	for (unsigned shift = 0;; shift += 7) {
		uint8_t byte = *(*at)++;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value >> 1 ^ -(value & 1);
	}
}

size_t moment_log_read(const struct moment_log *log, size_t index, size_t most, struct moment *ret)
{
	const struct block *block = &log->blocks.items[index];
	uint8_t copy[MOST_BLOCK_BYTES];
	if (!block->bytes &&
	    pread(log->fd, copy, block->size, block->offset) != (ssize_t)block->size)
		g_error("cannot read a temporary file in %s: %s", g_get_tmp_dir(),
			g_strerror(errno));
	const uint8_t *at = block->bytes ?: copy;
	struct moment moment = { .number = block->writer->first_number };
	size_t count = MIN(most, block->count);
	for (size_t i = 0; i < count; i++) {
		moment.time += take_difference(&at);
		moment.period += take_difference(&at);
		moment.number += (uint32_t)take_difference(&at);
		ret[i] = moment;
	}
	return count;
}
