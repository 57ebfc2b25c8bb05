#include "base/buffer.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/standard_output.h"

void buffer_deinit(struct buffer *buffer)
{
	g_free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

void buffer_grow(struct buffer *buffer, size_t more)
{
	buffer->capacity = MAX(buffer->capacity * 2, buffer->size + more + 64);
	buffer->data = g_realloc(buffer->data, buffer->capacity);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = 128;;) {
		va_list arguments;
		va_start(arguments, format);
		int length =
			g_vsnprintf((char *)buffer_reserve(buffer, room), room, format, arguments);
		va_end(arguments);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			buffer->size += (size_t)length;
			return;
		}
		room = (size_t)length + 1;
	}
}

struct error *write_fully(int fd, const void *data, size_t size)
{
	if (fd == STDOUT_FILENO && size)
		standard_output_note_write();
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
		if (written < 0)
			return error_from_errno(errno);
		done += (size_t)written;
	}
	return NULL;
}
