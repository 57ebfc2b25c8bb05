#include "ingest/header/recording.h"

#include "ingest/header/file_header.h"

struct bytes recording_main_records(const struct recording *recording)
{
	if (!recording->file)
		return (struct bytes){ 0 };
	struct cursor c =
		cursor_from(mapped_file_contents(recording->file),
			    recording->is_pipe_layout ? PIPE_HEADER_SIZE : recording->data.offset);
	size_t left = (size_t)(c.end - c.pos);
	// A recorder that was killed has noted no size.
	return cursor_bytes(&c, MIN(recording->data.size ?: left, left));
}
