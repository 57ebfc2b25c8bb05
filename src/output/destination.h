// Where a sink's bytes go.
#pragma once

#include <sys/uio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/standard_output.h"

struct destination {
	int fd;
	const char *name; // For messages.
};

#define STANDARD_OUTPUT ((struct destination){ STDOUT_FILENO, "standard output" })

static inline struct error *destination_write(struct destination to, const void *data, size_t size)
{
	return error_wrap(write_fully(to.fd, data, size), "cannot write to %s", to.name);
}

// With one system call as a rule. What that leaves, or fails at, goes the ordinary way.
static inline struct error *destination_write_both(struct destination to, struct bytes head,
						   struct bytes rest)
{
	if (to.fd == STDOUT_FILENO)
		standard_output_note_write();
	struct iovec parts[] = { { (void *)head.data, head.size },
				 { (void *)rest.data, rest.size } };
	ssize_t written = writev(to.fd, parts, G_N_ELEMENTS(parts));
	size_t done = (size_t)MAX(written, 0), of_rest = done - MIN(done, head.size);
	struct error *err =
		done < head.size ? destination_write(to, head.data + done, head.size - done) : NULL;
	return err ?: destination_write(to, rest.data + of_rest, rest.size - of_rest);
}

// Writes the buffer, and frees it.
static inline struct error *destination_drain(struct destination to, struct buffer *buffer)
{
	struct error *err = destination_write(to, buffer->data, buffer->size);
	buffer_deinit(buffer);
	return err;
}
