#include "load/views/sql.h"

#include "load/each_recording.h"
#include "load/load.h"
#include "load/load_part.h"
#include "output/sql/sql_export.h"
#include "profile/functions/namesakes.h"
#include "profile/narrow.h"

struct job {
	struct loader *loader;
	struct sql_export *export;
};

static struct error *add_samples(void *context, struct recording *recording,
				 struct progress *progress)
{
	const struct job *job = context;
	return sql_export_add(job->export, recording, loader_symcache(job->loader, DETAIL_ALL),
			      request_selection(job->loader->request), progress);
}

static struct error *add_stretches(void *context, struct recording *recording,
				   struct progress *progress)
{
	const struct job *job = context;
	struct view_needs needs = { NEEDS_SYMBOLS | NEEDS_STACKS | NEEDS_MOMENTS | NEEDS_WAKERS,
				    .detail = DETAIL_ALL };
	dimension_list_add_threads(&needs.required_dimensions);
	dimension_list_add(&needs.required_dimensions, DIMENSION(STATE));
	dimension_list_add(&needs.required_dimensions, DIMENSION(WAKER));
	dimension_list_add(&needs.required_dimensions, DIMENSION(WAKER_TID));
	struct profile *profile;
	struct error *err = load_open_recording(job->loader, recording, &needs,
						(struct shard){ .count = 1 }, progress, &profile);
	if (!err)
		sql_export_add_stretches(job->export, job->loader->run->pool, profile);
	return err;
}

static struct error *check_database(void *context)
{
	const struct job *job = context;
	return database_error(job->export->database);
}

struct error *sql_write(struct loader *loader, struct destination to)
{
	bool is_wall = loader->request->wall;
	SCOPED(sql_export_destroy) struct sql_export *export = sql_export_create(to, is_wall);
	const struct recording_visitor visitor = { &(struct job){ loader, export },
						   is_wall ? add_stretches : add_samples,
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
