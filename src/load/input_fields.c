#include "load/input_fields.h"

#include "ingest/open_recording.h"
#include "load/inputs.h"
#include "pprof/pprof.h"
#include "profile/saved_fields.h"

static char *describe(struct field_catalog catalog)
{
	g_autofree char *fields = field_catalog_describe(&catalog);
	return fields ? g_strdup_printf("in %s, %s", catalog.input, fields) : NULL;
}

static char *describe_recording(const char *path, struct arena *arena)
{
	SCOPED(run_destroy) struct run *run = NULL;
	SCOPED(recording_destroy) struct recording *recording = NULL;
	SCOPED(error_destroy)
	struct error *err = run_create(1, &run) ?: recording_open(run, path, &recording);
	return err ? NULL : describe(field_catalog_of(recording, arena));
}

static char *describe_saved(const char *path, struct arena *arena)
{
	g_autoptr(GBytes) file = NULL;
	struct profile_part part;
	SCOPED(error_destroy) struct error *err = input_read_whole(path, &file);
	if (!err)
		err = pprof_read(
			(struct bytes){ g_bytes_get_data(file, NULL), g_bytes_get_size(file) },
			&(struct pprof_reading){ .name = path, .max_stack = 1 }, &part);
	if (err)
		return NULL;
	char *text = describe(profile_field_catalog(part.profile, path, arena));
	profile_part_deinit(&part);
	return text;
}

char *input_describe_fields(const char *path)
{
	if (strcmp(path, "-") == 0 ||
	    !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
		return NULL;
	struct arena arena = { 0 };
	char *text = (input_is_saved(path) ? describe_saved : describe_recording)(path, &arena);
	arena_deinit(&arena);
	return text;
}
