// Where a sink's bytes go.
#pragma once

#include <unistd.h>

#include "base/buffer.h"

struct destination {
	int fd;
	const char *name; // For messages.
};

#define STANDARD_OUTPUT ((struct destination){ STDOUT_FILENO, "standard output" })

static inline struct error *destination_write(struct destination to, const void *data, size_t size)
{
	return error_wrap(write_fully(to.fd, data, size), "cannot write to %s", to.name);
}

// Writes the buffer, and frees it.
static inline struct error *destination_drain(struct destination to, struct buffer *buffer)
{
	struct error *err = destination_write(to, buffer->data, buffer->size);
	buffer_deinit(buffer);
	return err;
}
