#include "load/views/diff_runs.h"

#include "load/inputs.h"
#include "profile/diff/event_match.h"

// Copies agree perfectly, which would make any difference look real.
static struct error *check_repeats(const struct comparison *comparison, const struct runs *runs)
{
	for (unsigned run = 1; run < comparison->side_count; run++) {
		const struct origins *own = &comparison->origins[run];
		for (unsigned earlier = 0; earlier < run; earlier++) {
			const struct origins *other = &comparison->origins[earlier];
			if (build_of_run(runs, run) == build_of_run(runs, earlier) &&
			    own->source_count && own->source_count == other->source_count &&
			    memcmp(own->sources, other->sources,
				   own->source_count * sizeof(*own->sources)) == 0)
				return error_format(
					"%s and %s are the same run; name each run once",
					input_name(comparison->sides[earlier].path),
					input_name(comparison->sides[run].path));
		}
	}
	return NULL;
}

static struct error *check_merges(const struct comparison *comparison)
{
	g_autofree char *problem = comparison_uneven_merges(comparison);
	return problem ? error_format("%s, so their costs cannot be compared; give each run as a "
				      "file of its own",
				      problem)
		       : NULL;
}

// perf turns to user mode by itself where it may not sample the kernel, as on some CI machines.
static struct error *check_modes(const struct diff *diff)
{
	const struct diff_side *first = diff->sides;
	const struct profile_event *wanted = &first->profile->events[first->event];
	for (const struct diff_side *side = first; side < first + diff->side_count; side++) {
		const struct profile_event *own = &side->profile->events[side->event];
		if (!events_count_same_modes(wanted, own))
			return error_format(
				"'%s' of %s and '%s' of %s do not count the same code, so their "
				"costs cannot be compared; record all runs with the same event",
				wanted->name, input_name(first->path), own->name,
				input_name(side->path));
	}
	return NULL;
}

struct error *compare_runs(struct loader *loader, const struct runs_request *request,
			   const GPtrArray **ret)
{
	const struct diff_query query = { .keys = request->keys,
					  .has_default_keys = request->has_default_keys,
					  .is_of_runs = true };
	struct comparison comparison;
	struct error *err = comparison_load(loader, request->paths, &query, &comparison);
	err = err ?: check_repeats(&comparison, &request->runs);
	if (!err && !request->knows_work)
		err = check_merges(&comparison);
	if (err)
		return err;
	if (!comparison_has_samples(&comparison))
		return error_format("there is nothing to check: no sample is left to compare");
	GPtrArray *diffs =
		loader_keep(loader, g_ptr_array_new_with_free_func((GDestroyNotify)diff_destroy),
			    (GDestroyNotify)g_ptr_array_unref);
	for (uint32_t event = 0; event < comparison.sides[0].profile->event_count; event++) {
		struct diff *diff = comparison_of_event(&comparison, event);
		if (diff && diff->count)
			g_ptr_array_add(diffs, diff);
		else if (diff)
			diff_destroy(diff);
	}
	for (unsigned i = 0; !err && i < diffs->len; i++)
		err = check_modes(diffs->pdata[i]);
	if (err)
		return err;
	GPtrArray *all =
		loader_keep(loader, g_ptr_array_new_with_free_func((GDestroyNotify)costs_destroy),
			    (GDestroyNotify)g_ptr_array_unref);
	for (unsigned i = 0; i < diffs->len; i++)
		g_ptr_array_add(all, costs_create(diffs->pdata[i], &request->runs,
						  RISK_OF_ALARM / diffs->len));
	*ret = all;
	return all->len ? NULL : error_format("no event has samples in all of the files");
}
