#include "load/input_fields.h"

#include "ingest/open_recording.h"
#include "load/inputs.h"
#include "pprof/pprof.h"
#include "profile/saved_fields.h"

typedef void catalog_reader(const struct field_catalog *catalog, void *context);

static void read_recording(const char *path, struct arena *arena, catalog_reader *read,
			   void *context)
{
	SCOPED(run_destroy) struct run *run = NULL;
	SCOPED(recording_destroy) struct recording *recording = NULL;
	SCOPED(error_destroy)
	struct error *err = run_create(1, &run) ?: recording_open(run, path, &recording);
	if (err)
		return;
	struct field_catalog catalog = field_catalog_of(recording, arena);
	read(&catalog, context);
}

static void read_saved(const char *path, struct arena *arena, catalog_reader *read, void *context)
{
	g_autoptr(GBytes) file = NULL;
	struct profile_part part;
	SCOPED(error_destroy) struct error *err = input_read_whole(path, &file);
	if (!err)
		err = pprof_read(
			(struct bytes){ g_bytes_get_data(file, NULL), g_bytes_get_size(file) },
			&(struct pprof_reading){ .name = path, .max_stack = 1 }, &part);
	if (err)
		return;
	struct field_catalog catalog = profile_field_catalog(part.profile, path, arena);
	read(&catalog, context);
	profile_part_deinit(&part);
}

static void read_catalog(const char *path, catalog_reader *read, void *context)
{
	if (strcmp(path, "-") == 0 ||
	    !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
		return;
	struct arena arena = { 0 };
	(input_is_saved(path) ? read_saved : read_recording)(path, &arena, read, context);
	arena_deinit(&arena);
}

static void describe(const struct field_catalog *catalog, void *text)
{
	g_autofree char *fields = field_catalog_describe(catalog);
	if (fields)
		*(char **)text = g_strdup_printf("in %s, %s", catalog->input, fields);
}

char *input_describe_fields(const char *path)
{
	char *text = NULL;
	read_catalog(path, describe, &text);
	return text;
}

struct field_search {
	const char *name;
	bool is_found;
};

static void find(const struct field_catalog *catalog, void *context)
{
	struct field_search *search = context;
	for (size_t i = 0; i < catalog->count; i++)
		search->is_found |=
			field_list_find(catalog->events[i].fields, search->name) != NULL;
}

bool input_has_field(const char *path, const char *name)
{
	struct field_search search = { .name = name };
	read_catalog(path, find, &search);
	return search.is_found;
}
