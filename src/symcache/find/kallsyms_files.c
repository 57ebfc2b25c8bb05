#include "symcache/find/kallsyms_files.h"

#include "base/files/consulted_files.h"
#include "symcache/common/files.h"
#include "symcache/common/once.h"
#include "symcache/symbols/text_symbols.h"

struct kallsyms_file {
	char *path;
	struct once once; // Guards the rest.
	char *text;
	struct kallsyms contents;
};

void kallsyms_files_deinit(struct kallsyms_files *files)
{
	for (size_t i = 0; i < files->list.count; i++) {
		struct kallsyms_file *file = files->list.items[i];
		kallsyms_deinit(&file->contents);
		g_free(file->text);
		g_free(file->path);
		g_free(file);
	}
	g_free(files->list.items);
}

static struct kallsyms_file *find_or_add(struct kallsyms_files *files, const char *path)
{
	for (size_t i = 0; i < files->list.count; i++)
		if (!strcmp(files->list.items[i]->path, path))
			return files->list.items[i];
	struct kallsyms_file *file = g_new0(struct kallsyms_file, 1);
	file->path = g_strdup(path);
	*VECTOR_PUSH(&files->list) = file;
	return file;
}

const struct kallsyms *kallsyms_files_get(struct kallsyms_files *files, const char *path)
{
	pthread_mutex_lock(&files->lock);
	struct kallsyms_file *file = find_or_add(files, path);
	pthread_mutex_unlock(&files->lock);
	if (once_begin(&file->once)) {
		size_t size;
		consulted_files_add(path);
		file->text = read_regular_file(path, &size);
		if (file->text || g_file_get_contents(path, &file->text, &size, NULL)) // A pipe.
			kallsyms_parse(&file->contents, file->text, size);
		once_end(&file->once);
	}
	return file->text ? &file->contents : NULL;
}
