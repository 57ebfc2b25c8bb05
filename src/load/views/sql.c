#include "load/views/sql.h"

#include "ingest/open_recording.h"
#include "load/inputs.h"
#include "load/load.h"
#include "load/load_part.h"
#include "output/sql/sql_export.h"
#include "profile/functions/namesakes.h"
#include "profile/narrow.h"
#include "profile/sum/ledger.h"

static struct error *add_recording(struct loader *loader, const char *path,
				   struct sql_export *export, struct ledger *ledger)
{
	SCOPED(recording_destroy) struct recording *recording = NULL;
	struct error *err = loader_open_recording(loader, path, &recording);
	if (err)
		return err;
	const struct load_hooks *hooks = &loader->hooks;
	uint64_t source = recording_fingerprint(recording);
	err = sql_export_add(export, recording, loader_symcache(loader, DETAIL_ALL),
			     request_selection(loader->request),
			     hooks->start_progress ? hooks->start_progress() : NULL);
	if (hooks->end_progress)
		hooks->end_progress();
	if (!err)
		ledger_add(ledger, &(struct origins){ .sources = &source, .source_count = 1 },
			   input_name(path));
	return err;
}

static struct error *add_recordings(struct loader *loader, struct sql_export *export)
{
	g_autoptr(GPtrArray) paths = NULL;
	SCOPED(ledger_destroy) struct ledger *ledger = ledger_create("");
	struct error *err = load_paths(loader, loader->request->inputs, &paths);
	for (unsigned i = 0; !err && i < paths->len; i++) {
		SCOPED(error_destroy)
		struct error *failure = add_recording(loader, paths->pdata[i], export, ledger);
		err = database_error(export->database) ?: load_excuse(loader, TAKE(failure));
	}
	if (!err && !export->profiles->len)
		return error_format("none of the inputs could be read");
	struct arena arena = { 0 };
	err = err ?: ledger_close(ledger, loader->run->warnings, &arena, &(struct origins){ 0 });
	arena_deinit(&arena);
	return err;
}

struct error *sql_write(struct loader *loader, struct destination to)
{
	SCOPED(sql_export_destroy) struct sql_export *export = sql_export_create(to);
	struct error *err = add_recordings(loader, export);
	if (err)
		return err;
	struct profile *const *profiles = (struct profile *const *)export->profiles->pdata;
	size_t entry_count = 0;
	for (unsigned i = 0; i < export->profiles->len; i++) {
		profile_hide_frames(profiles[i], loader->request->filter);
		entry_count += profiles[i]->entry_count;
	}
	if (!entry_count)
		load_warn_of_no_samples(loader, NULL, profiles[0]);
	tell_namesakes_apart(loader->run->pool, profiles, export->profiles->len);
	err = sql_export_finish(export, loader->run->pool);
	timings_end_pass(loader->run->timings, "stacks");
	return err;
}
