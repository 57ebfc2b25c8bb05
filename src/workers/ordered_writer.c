#include "workers/ordered_writer.h"

#include <sched.h>

#include "base/pages.h"

#define BYTE_BUDGET ((size_t)64 << 20)
#define SPARE_SLOTS 8 // For what is filled, and waits for an older chunk.

struct slot {
	struct buffer buffer;
	bool is_filled;
};

struct ordered_writer {
	GQueue in_flight; // Of struct slot, in the order of the chunks.
	GQueue spare;	  // Last in, first out, so that few buffers stay in use, and in the cache.
	unsigned filling, most_filling;
	size_t filled_bytes, last_size;
	bool is_writing;
};

// Workers beyond the cores only take turns. Each finds its buffer gone from the caches, and all
// wait while the one with the oldest chunk is not running.
static unsigned running_at_once(unsigned workers)
{
	cpu_set_t cpus;
	return sched_getaffinity(0, sizeof(cpus), &cpus) ? workers
							 : MIN(workers, (unsigned)CPU_COUNT(&cpus));
}

struct ordered_writer *ordered_writer_create(unsigned workers)
{
	struct ordered_writer *writer = g_new0(struct ordered_writer, 1);
	writer->most_filling = running_at_once(workers);
	return writer;
}

// To grow a buffer step by step would touch twice as many pages.
static struct slot *slot_create(const struct ordered_writer *writer)
{
	struct slot *slot = pages_alloc_zeroed(sizeof(*slot));
	if (writer->last_size)
		buffer_reserve(&slot->buffer, 2 * writer->last_size);
	return slot;
}

static void slot_destroy(void *data)
{
	struct slot *slot = data;
	buffer_deinit(&slot->buffer);
	g_free(slot);
}

void ordered_writer_destroy(struct ordered_writer *writer)
{
	g_queue_clear_full(&writer->in_flight, slot_destroy);
	g_queue_clear_full(&writer->spare, slot_destroy);
	g_free(writer);
}

// One that writes will fill next, and another would only take its place, on a core that is in use.
// But if none fills, all may be waiting for pipes.
bool ordered_writer_wants_help(const struct ordered_writer *writer, unsigned busy_workers)
{
	return busy_workers < writer->most_filling || !writer->filling;
}

bool ordered_writer_has_room(const struct ordered_writer *writer)
{
	return writer->filling < writer->most_filling &&
	       writer->in_flight.length < writer->most_filling + SPARE_SLOTS &&
	       writer->filled_bytes < BYTE_BUDGET;
}

struct buffer *ordered_writer_claim(struct ordered_writer *writer)
{
	struct slot *slot = g_queue_pop_head(&writer->spare) ?: slot_create(writer);
	slot->buffer.size = 0;
	slot->is_filled = false;
	writer->filling++;
	g_queue_push_tail(&writer->in_flight, slot);
	return &slot->buffer;
}

void ordered_writer_filled(struct ordered_writer *writer, struct buffer *buffer)
{
	CONTAINER_OF(buffer, struct slot, buffer)->is_filled = true;
	writer->filling--;
	writer->filled_bytes += buffer->size;
	writer->last_size = buffer->size;
}

struct buffer *ordered_writer_take(struct ordered_writer *writer)
{
	struct slot *oldest = g_queue_peek_head(&writer->in_flight);
	if (writer->is_writing || !oldest || !oldest->is_filled)
		return NULL;
	writer->is_writing = true;
	return &oldest->buffer;
}

void ordered_writer_written(struct ordered_writer *writer, struct buffer *buffer)
{
	writer->filled_bytes -= buffer->size;
	writer->is_writing = false;
	g_queue_push_head(&writer->spare, g_queue_pop_head(&writer->in_flight));
}
