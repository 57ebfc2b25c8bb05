#include "load/views/sql.h"

#include "load/each_recording.h"
#include "load/load.h"
#include "output/sql/sql_export.h"
#include "profile/functions/namesakes.h"
#include "profile/narrow.h"

struct job {
	struct loader *loader;
	struct sql_export *export;
};

static struct error *add_recording(void *context, struct recording *recording,
				   struct progress *progress)
{
	const struct job *job = context;
	return sql_export_add(job->export, recording, loader_symcache(job->loader, DETAIL_ALL),
			      request_selection(job->loader->request), progress);
}

static struct error *check_database(void *context)
{
	const struct job *job = context;
	return database_error(job->export->database);
}

struct error *sql_write(struct loader *loader, struct destination to)
{
	SCOPED(sql_export_destroy) struct sql_export *export = sql_export_create(to);
	const struct recording_visitor visitor = { &(struct job){ loader, export }, add_recording,
						   check_database };
	struct error *err = load_each_recording(loader, &visitor);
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
