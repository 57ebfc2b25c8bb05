#include "ingest/timeline/jit_file.h"

#include <sys/stat.h>

#include "base/lasting_text.h"
#include "ingest/header/recording.h"

static void destroy_entries(void *data)
{
	struct jit_entries *entries = data;
	g_free(entries->list.items);
	g_free(entries);
}

struct jit_file *jit_file_create(const char *path, const char *found_path)
{
	struct jit_file *file = g_rc_box_new0(struct jit_file);
	file->path = lasting_text(path);
	file->found_path = lasting_text(found_path);
	file->entries = g_hash_table_new_full(NULL, NULL, NULL, destroy_entries);
	return file;
}

struct jit_file *jit_file_ref(struct jit_file *file)
{
	return g_rc_box_acquire(file);
}

static void deinit(void *data)
{
	struct jit_file *file = data;
	g_hash_table_unref(file->entries);
	arena_deinit(&file->names);
}

void jit_file_unref(struct jit_file *file)
{
	g_rc_box_release_full(file, deinit);
}

static void add_entry(struct jit_file *file, struct jitdump_entry entry)
{
	void *key = GUINT_TO_POINTER(entry.pid);
	struct jit_entries *entries = g_hash_table_lookup(file->entries, key);
	if (!entries) {
		entries = g_new0(struct jit_entries, 1);
		g_hash_table_insert(file->entries, key, entries);
	}
	entry.name = entry.name ? arena_strdup(&file->names, entry.name) : NULL;
	entry.instructions = (struct bytes){ 0 };
	*VECTOR_PUSH(&entries->list) = entry;
}

struct error *jit_file_read(struct jit_file *file)
{
	g_autoptr(GError) failure = NULL;
	g_autoptr(GMappedFile) mapped = g_mapped_file_new(file->found_path, FALSE, &failure);
	if (!mapped)
		return error_format("%s", failure->message);
	struct bytes contents = mapped_file_contents(mapped);
	file->size = contents.size;
	struct error *err = jitdump_read_header(contents, &file->reader.header);
	if (err)
		return err;
	for (struct jitdump_entry entry; jitdump_next(&file->reader, contents, &entry);)
		add_entry(file, entry);
	return NULL;
}

bool jit_file_has_grown(const struct jit_file *file)
{
	struct stat status;
	return file->found_path && stat(file->found_path, &status) == 0 &&
	       (size_t)status.st_size > file->size;
}

size_t jit_file_damaged_at(const struct jit_file *file)
{
	const struct jitdump_reader *reader = &file->reader;
	return reader->damaged_at ?: reader->offset < file->size ? reader->offset : 0;
}

struct jit_entries jit_file_entries(const struct jit_file *file, uint32_t pid)
{
	const struct jit_entries *entries =
		g_hash_table_lookup(file->entries, GUINT_TO_POINTER(pid));
	return entries ? *entries : (struct jit_entries){ 0 };
}
