#include "ingest/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ingest/features.h"
#include "ingest/file_header.h"
#include "ingest/guest_modules.h"
#include "ingest/mapped_source.h"
#include "ingest/pipe_header.h"
#include "ingest/stream_source.h"

static struct error *map_file(struct recording *recording, int fd)
{
	g_autoptr(GError) failure = NULL;
	recording->file = g_mapped_file_new_from_fd(fd, FALSE, &failure);
	return failure ? error_format("%s", failure->message) : NULL;
}

static void add_mapped_source(struct recording *recording, struct file_section records)
{
	recording->total_size += records.size;
	g_ptr_array_add(recording->sources, mapped_source_create(recording->name, recording->file,
								 records.offset, records.size));
}

static struct error *open_file_layout(struct recording *recording, int fd)
{
	if (!recording->file)
		return error_format("it was recorded to a file, and cannot be read from a pipe");
	struct bytes contents = { (const uint8_t *)g_mapped_file_get_contents(recording->file),
				  g_mapped_file_get_length(recording->file) };
	struct file_header header;
	struct error *err = file_header_read(recording, contents, &header);
	if (err)
		return err;
	if (!file_header_has(&header, FEATURE_COMPRESSED)) {
		add_mapped_source(recording, header.data);
		return NULL;
	}
	int own_fd = lseek(fd, (off_t)header.data.offset, SEEK_SET) < 0 ? -1 : dup(fd);
	if (own_fd < 0)
		return error_from_errno(errno);
	recording->total_size = header.data.size;
	struct byte_stream *stream =
		byte_stream_from_fd(own_fd, header.data.offset, header.data.size);
	g_ptr_array_add(recording->sources,
			stream_source_create(recording, recording->name, stream));
	return NULL;
}

// Takes the stream if it needs it.
static struct error *open_pipe_layout(struct recording *recording, struct byte_stream **stream)
{
	recording->is_pipe_layout = true;
	byte_stream_consume(*stream, PIPE_HEADER_SIZE);
	struct error *err = pipe_header_read(recording, *stream);
	if (err)
		return err;
	size_t size = recording->file ? g_mapped_file_get_length(recording->file) : 0;
	struct file_section records = { PIPE_HEADER_SIZE, size - MIN(size, PIPE_HEADER_SIZE) };
	if (records.size && !recording->features[FEATURE_COMPRESSED].data) {
		add_mapped_source(recording, records);
		return NULL;
	}
	recording->total_size = records.size;
	g_ptr_array_add(recording->sources,
			stream_source_create(recording, recording->name, TAKE(*stream)));
	return NULL;
}

static struct error *check_magic(struct bytes start)
{
	if (!start.size)
		return error_format("it is empty");
	if (start.size >= 8 && memcmp(start.data, "PERFFILE", 8) == 0)
		return error_format(
			"it is in the format of perf 3.2 or older, which is not supported");
	if (memcmp(start.data, PERF_MAGIC, MIN(start.size, 8)) != 0)
		return error_format("it is not a perf.data recording");
	if (start.size < PIPE_HEADER_SIZE)
		return error_format("it is cut short within its header");
	return NULL;
}

// Takes `fd`.
static struct error *open_layout(struct recording *recording, int fd)
{
	SCOPED(byte_stream_destroy)
	struct byte_stream *stream = byte_stream_from_fd(fd, 0, UINT64_MAX);
	struct stat status;
	if (fstat(fd, &status) < 0)
		return error_from_errno(errno);
	if (isatty(fd))
		return error_format("it is a terminal, not a recording");
	struct bytes start;
	struct error *err =
		byte_stream_peek(stream, PIPE_HEADER_SIZE, &start) ?: check_magic(start);
	if (!err && S_ISREG(status.st_mode) && status.st_size >= PIPE_HEADER_SIZE)
		err = map_file(recording, fd);
	if (err)
		return err;
	bool is_pipe_layout = ((const unaligned_u64 *)start.data)[1] == PIPE_HEADER_SIZE;
	return is_pipe_layout ? open_pipe_layout(recording, &stream)
			      : open_file_layout(recording, fd);
}

static void destroy_source(void *data)
{
	struct source *source = data;
	source->type->destroy(source);
}

struct error *recording_open(const struct run *run, const char *path, struct recording **ret)
{
	SCOPED(recording_destroy) struct recording *recording = g_new0(struct recording, 1);
	bool is_standard_input = strcmp(path, "-") == 0;
	recording->run = run;
	recording->name =
		is_standard_input ? "standard input" : arena_strdup(&recording->arena, path);
	recording->sources = g_ptr_array_new_with_free_func(destroy_source);

	int fd = is_standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct error *err = fd < 0 ? error_from_errno(errno) : open_layout(recording, fd);
	if (!err) {
		features_apply(recording);
		err = event_list_finish(&recording->events);
	}
	if (err)
		return error_wrap(err, "cannot read %s", recording->name);
	*ret = TAKE(recording);
	return NULL;
}

void recording_destroy(struct recording *recording)
{
	g_ptr_array_unref(recording->sources);
	event_list_deinit(&recording->events);
	g_clear_pointer(&recording->file, g_mapped_file_unref);
	g_free(recording->guest_modules.items);
	arena_deinit(&recording->arena);
	g_free(recording);
}

struct error *recording_use_files(struct recording *recording, const char *symfs,
				  const char *guest_modules)
{
	recording->symfs = symfs ? arena_strdup(&recording->arena, symfs) : NULL;
	if (!guest_modules)
		return NULL;
	g_autofree char *text = NULL;
	g_autoptr(GError) failure = NULL;
	if (!g_file_get_contents(guest_modules, &text, NULL, &failure))
		return error_format("cannot read the guest's modules: %s", failure->message);
	return error_wrap(guest_modules_parse(recording, text), "cannot read %s", guest_modules);
}
