#include "symcache/find/cache_writer.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "symcache/common/files.h"
#include "symcache/elf/build_ids.h"
#include "symcache/elf/file_copy.h"
#include "symcache/find/deleted_files.h"
#include "symcache/find/search.h"

#define PRIVATE 0700 // The original's folder may have been.

struct cache_writer {
	char *folder;
	struct symcache_options options; // They name that folder.
	struct warnings *warnings;
	GThreadPool *thread; // Of struct entry.
};

struct entry {
	char *path; // Where it ran.
	const char *name;
	struct build_id id;
	struct elf_file *file; // With its descriptor, if it has a path. NULL for the kernel.
};

static void entry_destroy(struct entry *entry)
{
	elf_file_close(entry->file);
	g_free(entry->path);
	g_free(entry);
}

static void complain(const struct cache_writer *writer, int cause)
{
	warnings_count(
		writer->warnings, WARNING_NOTICE, 1,
		"cannot write to the build-id cache %s (%s), so keep these binaries yourself",
		writer->folder, g_strerror(cause));
}

// perf's entry is a link to the binary. Were that left with one link, its new ctime would say that
// it had been overwritten, and while it was being recorded.
static void set_aside(const char *target)
{
	struct stat status;
	g_autofree char *aside = g_strconcat(target, SET_ASIDE, NULL);
	if (lstat(target, &status) || status.st_nlink == 1 || rename(target, aside))
		unlink(target);
}

// These three return an errno, or 0.
static int write_copy(const char *target, struct bytes contents)
{
	errno = 0;
	bool is_written = g_file_set_contents_full(
		target, (const char *)contents.data, (gssize)contents.size,
		G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, PRIVATE, NULL);
	return is_written ? 0 : errno ?: EIO;
}

static int write_file(const struct entry *entry, const char *target)
{
	const struct elf_file *file = entry->file;
	set_aside(target);
	if (file->path && path_is_packaged(file->path) && link(file->path, target) == 0) {
		struct build_id linked = build_id_of_elf(target);
		if (build_id_matches(&linked, &entry->id))
			return 0;
	}
	int cause = write_copy(target, file->contents);
	struct stat now;
	if (cause || (fstat(file->fd, &now) == 0 && file_statuses_match(&now, &file->status)) ||
	    elf_file_is_detached(file))
		return cause;
	unlink(target); // It may be half of each build.
	return ESTALE;
}

static int write_link(const struct cache_writer *writer, const struct build_id *id,
		      const char *place)
{
	g_autofree char *link = path_by_build_id(writer->folder, id, "");
	g_autofree char *folder = g_path_get_dirname(link);
	g_autofree char *target = g_build_filename("../..", place, NULL);
	unlink(link);
	bool is_made = g_mkdir_with_parents(folder, PRIVATE) == 0 && symlink(target, link) == 0;
	return is_made || errno == EEXIST ? 0 : errno;
}

static void write_entry(const struct cache_writer *writer, const struct entry *entry)
{
	size_t size = 0;
	g_autofree char *symbols = entry->file ? NULL : read_regular_file("/proc/kallsyms", &size);
	if (!entry->file && (!symbols || strstr(symbols, "00000000 T _stext")))
		return;
	char hex[BUILD_ID_TEXT_SIZE];
	struct build_id id = build_id_as_recorded(&entry->id);
	g_autofree char *place = g_build_filename(entry->path, build_id_format(&id, hex), NULL);
	g_autofree char *folder = g_build_filename(writer->folder, place, NULL);
	g_autofree char *target = g_build_filename(folder, entry->name, NULL);
	int cause = g_mkdir_with_parents(folder, PRIVATE) == 0 ? 0 : errno;
	if (!cause)
		cause = entry->file ? write_file(entry, target)
				    : write_copy(target, (struct bytes){ (void *)symbols, size });
	cause = cause ?: write_link(writer, &id, place);
	if (cause)
		complain(writer, cause);
}

// Whether the cache has the build, and would keep it if the original were overwritten.
static bool has_entry(const struct cache_writer *writer, const struct entry *entry)
{
	g_autofree char *path = locate_cached(&writer->options, &entry->id, entry->name);
	if (!path || !entry->file)
		return path;
	SCOPED(elf_file_close) struct elf_file *cached = elf_file_open(path);
	return cached && build_id_matches(&cached->build_id, &entry->id) &&
	       cached->contents.size >= entry->file->contents.size && // Else it is stripped.
	       (cached->status.st_nlink == 1 || path_is_packaged(entry->path));
}

// Takes the entry.
static void write_and_destroy(void *entry, void *writer)
{
	if (!has_entry(writer, entry))
		write_entry(writer, entry);
	entry_destroy(entry);
}

struct cache_writer *cache_writer_create(const struct symcache_options *options,
					 struct warnings *warnings)
{
	const char *home = getenv("HOME");
	if (options->buildid_dir ? strcmp(options->buildid_dir, "/dev/null") == 0 : !home)
		return NULL;
	struct cache_writer *writer = g_new0(struct cache_writer, 1);
	writer->folder = g_strdup(options->buildid_dir) ?: g_strconcat(home, "/.debug", NULL);
	writer->options.buildid_dir = writer->folder;
	writer->warnings = warnings;
	writer->thread = g_thread_pool_new(write_and_destroy, writer, 1, TRUE, NULL);
	return writer;
}

void cache_writer_destroy(struct cache_writer *writer)
{
	g_thread_pool_free(writer->thread, FALSE, TRUE);
	g_free(writer->folder);
	g_free(writer);
}

void cache_writer_add(struct cache_writer *writer, const struct module *module,
		      const struct elf_file *file)
{
	if (!file->build_id.size)
		return;
	const struct entry entry = { path_before_deletion(module->path),
				     module->kind == MODULE_VDSO ? "vdso" : "elf", file->build_id,
				     elf_file_reopen(file) };
	if (entry.file)
		g_thread_pool_push(writer->thread, g_memdup2(&entry, sizeof(entry)), NULL);
	else
		g_free(entry.path);
}

void cache_writer_add_kernel(struct cache_writer *writer)
{
	struct entry entry = { .name = "kallsyms", .id = build_id_of_running_kernel() };
	if (!entry.id.size)
		return;
	entry.path = g_strdup("[kernel.kallsyms]");
	g_thread_pool_push(writer->thread, g_memdup2(&entry, sizeof(entry)), NULL);
}
