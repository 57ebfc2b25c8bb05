#include "load/follow.h"

#include <errno.h>

#include "load/interim.h"
#include "profile/functions/namesakes.h"
#include "profile/narrow.h"

#define INTERVAL G_USEC_PER_SEC
// A large profile takes long to copy. This keeps that to a tenth of the time.
#define LEAST_INTERVAL_IN_PEEKS 9

struct following {
	struct progress progress;
	struct progress *bar; // The caller's, until the follower has taken over. May be NULL.
	uint64_t done, total;
};

static void note_progress(struct progress *progress, uint64_t done, uint64_t total)
{
	struct following *following = CONTAINER_OF(progress, struct following, progress);
	following->done = done;
	following->total = total;
	if (following->bar)
		following->bar->report(following->bar, done, total);
}

static struct interim *peek(struct loader *loader, struct aggregation *aggregation,
			    const struct view_needs *needs, const struct following *following)
{
	struct interim *interim = g_new0(struct interim, 1);
	interim->done = following->done;
	interim->total = following->total;
	if (!following->total) {
		struct symcache_options options = loader_symcache_options(loader, needs->detail);
		interim->map_cache = map_cache_create(loader->run, &options);
	}
	interim->profile = aggregation_peek(aggregation,
					    interim->map_cache ? interim->map_cache->cache : NULL);
	profile_hide_frames(interim->profile, loader->request->filter);
	tell_namesakes_apart(loader->run->pool, &interim->profile, 1);
	if (loader->request->shares_are_relative)
		profile_retotal(interim->profile);
	interim->warnings = warnings_lines(loader->run->warnings);
	return interim;
}

static struct error *read_on(struct loader *loader, struct aggregation *aggregation,
			     const struct view_needs *needs, struct following *following)
{
	struct follower *follower = needs->follower;
	struct pipeline *pipeline = aggregation_pipeline(aggregation);
	int64_t due = g_get_monotonic_time() + INTERVAL;
	struct error *err = pipeline_advance(pipeline, due);
	while (!err && !pipeline_has_ended(pipeline)) {
		enum follower_state state = follower->state(follower);
		if (state == FOLLOWER_GONE)
			return error_from_errno(EPIPE);
		if (state == FOLLOWER_READY && deadline_has_passed(due)) {
			int64_t start = g_get_monotonic_time();
			struct interim *interim = peek(loader, aggregation, needs, following);
			int64_t spent = g_get_monotonic_time() - start;
			due = start + MAX(INTERVAL, spent + LEAST_INTERVAL_IN_PEEKS * spent);
			if (TAKE(following->bar))
				loader->hooks.end_progress();
			err = follower->show(follower, interim);
		}
		err = err ?: pipeline_advance(pipeline, g_get_monotonic_time() + FOLLOWER_TURN);
	}
	return err;
}

struct error *follow_recording(struct loader *loader, struct recording *recording,
			       const struct view_needs *needs,
			       const struct aggregate_options *options, struct profile **ret)
{
	struct following following = { { note_progress }, .bar = options->progress };
	struct aggregate_options followed = *options;
	followed.progress = &following.progress;
	SCOPED(aggregation_destroy) struct aggregation *aggregation = NULL;
	struct error *err = aggregation_create(recording, loader_symcache(loader, needs->detail),
					       &followed, &aggregation);
	err = err ?: read_on(loader, aggregation, needs, &following);
	if (!err)
		*ret = aggregation_take(aggregation, NULL);
	return err;
}
