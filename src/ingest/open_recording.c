
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/advice.h"
#include "base/files/consulted_files.h"
#include "base/files/file_identity.h"
#include "base/threads/timings.h"
#include "ingest/header/features.h"
#include "ingest/header/file_header.h"
#include "ingest/header/guest_modules.h"
#include "ingest/header/map_checks.h"
#include "ingest/header/simpleperf.h"
#include "ingest/open_recording.h"
#include "ingest/source/file_streams.h"
#include "ingest/source/mapped_source.h"
#include "ingest/source/packed_stream.h"
#include "ingest/source/pipe_header.h"
#include "ingest/source/spool.h"
#include "ingest/source/stream_source.h"
#include "ingest/source/thread_files.h"
#include "ingest/watched_time.h"

static struct error *map_file(int fd, GMappedFile **ret)
{
	g_autoptr(GError) failure = NULL;
	*ret = g_mapped_file_new_from_fd(fd, FALSE, &failure);
	return failure ? error_format("%s", failure->message) : NULL;
}

// Records are used where they lie, unless they have to be unpacked or swapped.
static void add_file_source(struct recording *recording, const char *name, GMappedFile *file,
			    struct file_section records)
{
	bool is_one_of_many = file != recording->file;
	recording->total_size += records.size;
	struct source *source;
	if (recording->is_swapped)
		source = stream_source_create(
			recording, name, byte_stream_from_file(file, records.offset, records.size));
	else if (recording->is_compressed)
		source = stream_source_create(
			recording, name, byte_stream_view_file(file, records.offset, records.size));
	else
		source = mapped_source_create(name, file, records.offset, records.size,
					      !is_one_of_many);
	g_ptr_array_add(recording->sources, source);
}

// The feature sections come last but are needed first, so a stream has to be stored.
static struct error *store_stream(struct recording *recording, struct byte_stream *stream)
{
	int fd;
	struct error *err = spool_stream(stream, &fd);
	if (err)
		return err;
	err = map_file(fd, &recording->file);
	close(fd);
	recording->can_be_read_again = true;
	return err;
}

static struct error *open_file_layout(struct recording *recording, struct byte_stream *stream)
{
	struct file_section records;
	struct error *err = recording->file ? NULL : store_stream(recording, stream);
	if (!err)
		err = file_header_read(recording, mapped_file_contents(recording->file), &records);
	if (!err)
		err = simpleperf_read_records(recording);
	if (!err)
		add_file_source(recording, recording->name, recording->file, records);
	return err;
}

// Takes the stream if it needs it.
static struct error *open_pipe_layout(struct recording *recording, struct byte_stream **stream)
{
	recording->is_pipe_layout = true;
	byte_stream_consume(*stream, PIPE_HEADER_SIZE);
	struct error *err = pipe_header_read(recording, *stream);
	if (err)
		return err;
	size_t size = recording->file ? mapped_file_contents(recording->file).size : 0;
	if (size >= PIPE_HEADER_SIZE)
		add_file_source(recording, recording->name, recording->file,
				(struct file_section){ PIPE_HEADER_SIZE, size - PIPE_HEADER_SIZE });
	else
		g_ptr_array_add(recording->sources,
				stream_source_create(recording, recording->name, TAKE(*stream)));
	return NULL;
}

// Also if the bytes end within it.
static bool has_magic(struct bytes start, uint64_t magic)
{
	uint64_t swapped = __builtin_bswap64(magic);
	size_t size = MIN(start.size, sizeof(magic));
	return !size || !memcmp(start.data, &magic, size) || !memcmp(start.data, &swapped, size);
}

static struct error *check_start(struct bytes start)
{
	if (!start.size)
		return error_format("it is empty");
	if (start.size >= 8 && memcmp(start.data, "PERFFILE", 8) == 0)
		return error_format(
			"it is in the format of perf 3.2 or older, which is not supported");
	if (!has_magic(start, PERF_MAGIC_NUMBER))
		return error_format("it is not a perf.data recording");
	if (start.size < PIPE_HEADER_SIZE)
		return error_format("it is cut short within its header");
	return NULL;
}

// Leaves `stream` at the start of the recording, unpacked, and maps it if it is a plain file.
static struct error *find_start(struct recording *recording, int fd, struct byte_stream **stream,
				struct bytes *start)
{
	struct stat status;
	if (fstat(fd, &status) < 0)
		return error_from_errno(errno);
	if (isatty(fd))
		return error_format("it is a terminal, not a recording");
	bool is_file = S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
	recording->can_be_read_again = is_file;
	struct file_facts file;
	if (is_file && file_facts_read(fd, &(struct file_evidence){ 0 }, &file)) {
		recording->modified_ns = file.written_ns;
		recording->born_ns = file.born_ns;
		recording->read_ns = nanoseconds_of(status.st_atim);
		watched_time_spare_evidence(fd);
	}
	struct error *err = byte_stream_peek(*stream, PIPE_HEADER_SIZE, start);
	if (!err && !has_magic(*start, PERF_MAGIC_NUMBER))
		return packed_stream_open(recording, stream)
			       ?: byte_stream_peek(*stream, PIPE_HEADER_SIZE, start);
	return err ?: is_file ? map_file(fd, &recording->file) : NULL;
}

// Takes `fd`, which may be the result of a call that has just failed.
static struct error *open_main_file(struct recording *recording, int fd)
{
	if (fd < 0)
		return error_from_errno(errno);
	SCOPED(byte_stream_destroy) struct byte_stream *stream = byte_stream_from_fd(fd);
	struct byte_stream *outermost = stream;
	struct bytes start = { 0 };
	struct error *err = find_start(recording, fd, &stream, &start) ?: check_start(start);
	if (err)
		return err;
	const unaligned_u64 *words = (const void *)start.data;
	recording->is_swapped = words[0] != PERF_MAGIC_NUMBER;
	uint64_t header_size = recording->is_swapped ? __builtin_bswap64(words[1]) : words[1];
	// Only this layout is whole wherever it ends, and only a pipe may have no end.
	if (header_size == PIPE_HEADER_SIZE && lseek(fd, 0, SEEK_CUR) < 0)
		byte_stream_heed_input_end(outermost);
	return header_size == PIPE_HEADER_SIZE ? open_pipe_layout(recording, &stream)
					       : open_file_layout(recording, stream);
}

// `perf record --threads` writes bare records into data.0, data.1 and so on.
static struct error *add_thread_file(struct recording *recording, const char *folder,
				     unsigned number)
{
	g_autofree char *path = g_strdup_printf("%s/data.%u", folder, number);
	consulted_files_add(path);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 && errno == ENOENT) {
		warnings_count(recording->run->warnings, WARNING_DAMAGE, 1,
			       "%s is damaged: data.N files missing", recording->name);
		return NULL;
	}
	if (fd < 0)
		return error_wrap(error_from_errno(errno), "%s", path);
	g_autoptr(GMappedFile) file = NULL;
	struct error *err = map_file(fd, &file);
	close(fd);
	if (!err && mapped_file_contents(file).size)
		add_file_source(recording, arena_strdup(&recording->arena, path), file,
				(struct file_section){ 0, mapped_file_contents(file).size });
	return error_wrap(err, "%s", path);
}

static struct error *add_thread_files(struct recording *recording, const char *folder)
{
	unsigned count = 0;
	struct error *err = thread_files_count(recording, folder, &count);
	for (unsigned number = 0; number < count && !err; number++)
		err = add_thread_file(recording, folder, number);
	return err;
}

static struct error *open_path(struct recording *recording, const char *path)
{
	bool is_folder = path && g_file_test(path, G_FILE_TEST_IS_DIR);
	g_autofree char *main_path =
		is_folder ? g_build_filename(path, "data", NULL) : g_strdup(path);
	if (is_folder)
		consulted_files_add(main_path);
	if (is_folder && !g_file_test(main_path, G_FILE_TEST_EXISTS))
		return error_format("it is a folder, but not a recording: it has no file 'data'");
	struct error *err = open_main_file(recording, path ? open(main_path, O_RDONLY | O_CLOEXEC)
							   : dup(STDIN_FILENO));
	if (err)
		return err;
	bool has_thread_files = is_folder || recording->features[FEATURE_DIR_FORMAT].data;
	if (!path)
		return has_thread_files ? error_format("it is one file of a --threads recording%s",
						       advice_text(ADVICE_GIVE_FOLDER))
					: NULL;
	g_autofree char *folder = g_path_get_dirname(main_path);
	recording->folder = arena_strdup(&recording->arena, folder);
	g_autofree char *kallsyms = g_build_filename(folder, "kcore_dir", "kallsyms", NULL);
	if (has_thread_files && g_file_test(kallsyms, G_FILE_TEST_IS_REGULAR))
		recording->kallsyms = arena_strdup(&recording->arena, kallsyms);
	return has_thread_files ? add_thread_files(recording, folder) : NULL;
}

static void destroy_source(void *data)
{
	struct source *source = data;
	source->type->destroy(source);
}

static struct recording *recording_create(const struct run *run, const char *name)
{
	struct recording *recording = g_new0(struct recording, 1);
	recording->run = run;
	recording->name = arena_strdup(&recording->arena, name);
	recording->sources = g_ptr_array_new_with_free_func(destroy_source);
	return recording;
}

// Takes `opened`, and `err`, which is that of opening it.
static struct error *finish_opening(struct recording *opened, struct error *err,
				    struct recording **ret)
{
	SCOPED(recording_destroy) struct recording *recording = opened;
	if (!err) {
		features_apply(recording);
		simpleperf_name_events(recording);
		err = event_list_finish(&recording->events);
	}
	if (err)
		return error_wrap(err, "cannot read %s", recording->name);
	*ret = TAKE(recording);
	return NULL;
}

struct error *recording_open(const struct run *run, const char *path, struct recording **ret)
{
	bool is_standard_input = strcmp(path, "-") == 0;
	struct recording *recording =
		recording_create(run, is_standard_input ? "standard input" : path);
	return finish_opening(recording, open_path(recording, is_standard_input ? NULL : path),
			      ret);
}

struct error *recording_open_pipe(const struct run *run, int fd, const char *name,
				  struct recording **ret)
{
	struct recording *recording = recording_create(run, name);
	return finish_opening(recording, open_main_file(recording, fcntl(fd, F_DUPFD_CLOEXEC, 0)),
			      ret);
}

static struct error *open_copy(const struct run *run, const struct recording *original,
			       struct recording **ret)
{
	struct recording *again = recording_create(run, original->name);
	again->file = g_mapped_file_ref(original->copy);
	again->can_be_read_again = true;
	SCOPED(byte_stream_destroy)
	struct byte_stream *stream =
		byte_stream_view_file(again->file, 0, mapped_file_contents(again->file).size);
	struct bytes start;
	struct error *err = byte_stream_peek(stream, PIPE_HEADER_SIZE, &start);
	return finish_opening(again, err ?: open_pipe_layout(again, &stream), ret);
}

static struct error *reopen(const struct run *run, const struct recording *original,
			    struct recording **ret)
{
	if (original->copy)
		return open_copy(run, original, ret);
	if (!original->can_be_read_again)
		return error_format("%s can be read only once", original->name);
	if (original->is_pipe_layout || original->sources->len > 1)
		return recording_open(run, original->folder ? original->name : "/dev/stdin", ret);
	// It may have been unpacked, or have come through a pipe.
	struct recording *again = recording_create(run, original->name);
	again->file = g_mapped_file_ref(original->file);
	again->is_swapped = original->is_swapped;
	again->modified_ns = original->modified_ns;
	again->born_ns = original->born_ns;
	again->read_ns = original->read_ns;
	again->folder = original->folder;
	again->kallsyms = original->kallsyms;
	again->can_be_read_again = true;
	return finish_opening(again, open_file_layout(again, NULL), ret);
}

struct error *recording_open_again(const struct run *run, const struct recording *original,
				   struct recording **ret)
{
	struct error *err = reopen(run, original, ret);
	if (!err)
		recording_follow(*ret, original);
	return err;
}

void recording_may_wait_for_end(struct recording *recording)
{
	if (!recording->can_be_read_again && !recording->is_swapped)
		stream_source_allow_copy(recording->sources->pdata[0], recording);
}

void recording_destroy(struct recording *recording)
{
	if (recording->map_checks)
		recording->map_checks->destroy(recording->map_checks);
	g_ptr_array_unref(recording->sources);
	event_list_deinit(&recording->events);
	g_clear_pointer(&recording->file, g_mapped_file_unref);
	if (recording->copy)
		g_mapped_file_unref(recording->copy);
	g_free(recording->guest_modules.items);
	arena_deinit(&recording->arena);
	g_free(recording);
}

struct error *recording_use_files(struct recording *recording, const char *symfs,
				  const char *guest_modules)
{
	recording->symfs = symfs ? arena_strdup(&recording->arena, symfs) : NULL;
	return guest_modules ? guest_modules_read(recording, guest_modules) : NULL;
}
