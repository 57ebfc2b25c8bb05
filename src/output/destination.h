// Where a sink's bytes go.
#pragma once

#include "base/buffer.h"

struct destination {
	int fd;
	const char *name; // For messages.
};

static inline struct error *destination_write(struct destination to, const void *data, size_t size)
{
	return error_wrap(write_fully(to.fd, data, size), "cannot write to %s", to.name);
}
