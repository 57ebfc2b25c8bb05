#include "annotate/source_files.h"

#include <pthread.h>
#include <sys/stat.h>

#include "base/files/text_file.h"

#define LARGEST_SOURCE_FILE (256 << 20)

struct source_files {
	struct source_relocation relocation;
	pthread_mutex_t lock; // Guards `by_path`.
	GHashTable *by_path;  // Holds NULL for what cannot be read.
};

static void destroy_file(void *data)
{
	struct source_file *file = data;
	if (!file)
		return;
	g_ptr_array_unref(file->lines);
	g_free(file->contents);
	g_free(file);
}

struct source_files *source_files_create(const struct source_relocation *relocation)
{
	struct source_files *files = g_new(struct source_files, 1);
	files->relocation = *relocation;
	pthread_mutex_init(&files->lock, NULL);
	files->by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, destroy_file);
	return files;
}

void source_files_destroy(struct source_files *files)
{
	g_hash_table_unref(files->by_path);
	pthread_mutex_destroy(&files->lock);
	g_free(files);
}

static char *relocate(const struct source_relocation *relocation, const char *path)
{
	if (!relocation->prefix)
		return g_strdup(path);
	for (uint32_t i = 0; i < relocation->strip; i++) {
		const char *slash = strchr(path + strspn(path, "/"), '/');
		if (!slash)
			break;
		path = slash;
	}
	return g_build_filename(relocation->prefix, path, NULL);
}

// Compilers end a line at LF, CRLF or a lone CR.
static GPtrArray *split_in_place(char *text)
{
	GPtrArray *lines = g_ptr_array_new();
	text = text_after_mark(text);
	while (*text) {
		char *end = text + strcspn(text, "\r\n");
		char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
		g_ptr_array_add(lines, text);
		text = next;
	}
	return lines;
}

static struct source_file *read_source(const char *path)
{
	struct stat status;
	char *contents;
	// Debug information may name anything, and a pipe or a device would never end.
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size ||
	    status.st_size > LARGEST_SOURCE_FILE ||
	    !g_file_get_contents(path, &contents, NULL, NULL))
		return NULL;
	struct source_file *file = g_new(struct source_file, 1);
	*file = (struct source_file){ status.st_mtime, split_in_place(contents), contents };
	return file;
}

const struct source_file *source_files_find(struct source_files *files, const char *path)
{
	void *file;
	pthread_mutex_lock(&files->lock);
	if (!g_hash_table_lookup_extended(files->by_path, path, NULL, &file)) {
		g_autofree char *relocated = relocate(&files->relocation, path);
		file = read_source(relocated);
		g_hash_table_insert(files->by_path, g_strdup(path), file);
	}
	pthread_mutex_unlock(&files->lock);
	return file;
}

bool source_file_is_stale(const struct source_files *files, const struct source_file *file,
			  time_t binary_modified)
{
	// A tree that is copied or unpacked gets new times, in any order.
	const time_t seconds_to_copy = 2;
	return !files->relocation.prefix && binary_modified &&
	       file->modified - seconds_to_copy > binary_modified;
}

const char *source_file_line(const struct source_file *file, uint32_t number)
{
	return number >= 1 && number <= file->lines->len ? file->lines->pdata[number - 1] : NULL;
}
