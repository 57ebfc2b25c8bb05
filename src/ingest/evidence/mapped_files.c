#include "ingest/evidence/mapped_files.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/containers/hash_index.h"
#include "ingest/evidence/overwrites.h"

struct mapped_file {
	char *path;
	struct file_evidence evidence;
	int64_t changed_ns; // When the file that has the path here last did; 0 if unknown.
};

struct mapped_files {
	struct wall_clock *clock;
	struct overwrites *overwrites;
	GHashTable *files;
	GHashTable *provisional; // If set, it takes all changes, and hides `files`.
};

static guint hash_file(const void *key)
{
	const struct mapped_file *file = key;
	return hash_u64(hash_bytes(file->path, strlen(file->path)) + file->evidence.inode +
			file->evidence.generation);
}

static gboolean files_are_equal(const void *left, const void *right)
{
	const struct mapped_file *a = left, *b = right;
	return a->evidence.inode == b->evidence.inode && a->evidence.device == b->evidence.device &&
	       a->evidence.generation == b->evidence.generation && !strcmp(a->path, b->path);
}

static void file_destroy(void *data)
{
	struct mapped_file *file = data;
	g_free(file->path);
	g_free(file);
}

static GHashTable *table_create(void)
{
	return g_hash_table_new_full(hash_file, files_are_equal, file_destroy, NULL);
}

static struct mapped_file *add_copy(GHashTable *table, const struct mapped_file *original)
{
	struct mapped_file *file = g_memdup2(original, sizeof(*file));
	file->path = g_strdup(file->path);
	g_hash_table_add(table, file);
	return file;
}

struct mapped_files *mapped_files_create(const struct recording *recording,
					 struct wall_clock *clock, record_walk *walk)
{
	struct mapped_files *files = g_new0(struct mapped_files, 1);
	files->clock = clock;
	files->overwrites = overwrites_create(recording, walk);
	files->files = table_create();
	return files;
}

void mapped_files_destroy(struct mapped_files *files)
{
	overwrites_destroy(files->overwrites);
	g_hash_table_unref(files->files);
	g_free(files);
}

void mapped_files_forget(struct mapped_files *files)
{
	g_hash_table_remove_all(files->files);
}

void mapped_files_set_provisional(struct mapped_files *files, bool is_provisional)
{
	g_clear_pointer(&files->provisional, g_hash_table_unref);
	files->provisional = is_provisional ? table_create() : NULL;
}

static struct mapped_file *find(const struct mapped_files *files, const struct mapped_file *key)
{
	struct mapped_file *known = g_hash_table_lookup(files->files, key);
	if (!files->provisional)
		return known;
	return g_hash_table_lookup(files->provisional, key)
		       ?: known ? add_copy(files->provisional, known)
				: NULL;
}

static int64_t last_change_of(const struct mapped_file *file)
{
	int fd = open(file->path, O_PATH | O_CLOEXEC);
	if (fd < 0)
		return 0;
	struct file_facts facts;
	bool is_known = file_facts_read(fd, &file->evidence, &facts);
	close(fd);
	facts.is_packaged = path_is_packaged(file->path);
	return is_known ? file_last_change(&facts) : 0;
}

static int64_t mapped_by(struct wall_clock *clock, const struct mapped_file *file, uint64_t time)
{
	int64_t earliest = wall_clock_span(clock, time ?: clock->first_sample).earliest;
	// A program that was built just before perf began its file needs no sharp clock.
	bool is_older = clock->last_sample && wall_clock_ends_with_file(clock) &&
			clock->file_born_ns <= clock->file_written_ns &&
			file->changed_ns <= clock->file_born_ns;
	if (earliest && file->changed_ns >= earliest && !is_older)
		wall_clock_sharpen(clock);
	int64_t latest = wall_clock_span(clock, time).latest;
	return latest < INT64_MAX ? latest : 0;
}

static void start_version(struct wall_clock *clock, struct mapped_file *file,
			  const struct mmap_record *record)
{
	file->evidence.offset = record->file_offset;
	file->evidence.size = record->size;
	file->evidence.mapped_by_ns = mapped_by(clock, file, record->time);
	file->evidence.id_read_by_ns = wall_clock_end(clock);
}

struct file_evidence mapped_files_add(struct mapped_files *files, const struct mmap_record *record,
				      bool has_listed_id, bool *is_final)
{
	*is_final = true;
	struct wall_clock *clock = files->clock;
	// No file here can tell against an id that was read elsewhere.
	if (has_listed_id && (clock->host != HOST_THIS || cpumode_is_guest(record->cpumode)))
		return (struct file_evidence){ 0 };
	// Without an inode, a file system that two hosts share cannot be told from two.
	struct mapped_file key = { .path = (char *)record->path,
				   .evidence = { .host = record->inode ? clock->host : HOST_UNKNOWN,
						 .device = makedev(record->major, record->minor),
						 .inode = record->inode,
						 .generation =
							 (uint32_t)record->inode_generation } };
	struct mapped_file *file = find(files, &key);
	if (!file) {
		file = add_copy(files->provisional ?: files->files, &key);
		file->changed_ns = clock->wall_ns ? last_change_of(file) : 0;
		// It is gone, but the times of its link in perf's cache will be judged.
		if (has_listed_id && !file->changed_ns)
			wall_clock_sharpen(clock);
		start_version(clock, file, record);
		file->evidence.is_overwritten = overwrites_include(files->overwrites, record,
								   &file->evidence, has_listed_id);
	} else if (file->evidence.mapped_by_ns < file->changed_ns && record->time &&
		   file->changed_ns <= mapped_by(clock, file, record->time)) {
		start_version(clock, file, record);
	}
	*is_final = !files->provisional && file->evidence.mapped_by_ns >= file->changed_ns;
	struct file_evidence evidence = file->evidence;
	evidence.id_read_by_ns = has_listed_id ? evidence.id_read_by_ns : 0;
	return evidence;
}
