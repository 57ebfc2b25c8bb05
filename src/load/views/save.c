#include "load/views/save.h"

#include "base/advice.h"
#include "pprof/pprof.h"

static struct dimension_list usual_dimensions(const struct request *request,
					      const struct dimension_list *dropped)
{
	struct dimension_list usual = { 0 };
	for (const struct dimension *row = dimension_table; row->name; row++)
		if (row->saving >= SAVED_UNLESS_DROPPED && !dimension_list_has(dropped, row))
			dimension_list_add(&usual, row);
	if (!dimension_list_has(&usual, DIMENSION(TID)))
		dimension_list_remove(&usual, DIMENSION(WAKER_TID));
	if (request->off_cpu)
		dimension_list_remove(&usual, DIMENSION(TRACE));
	if (!dimension_list_has(&usual, DIMENSION(TRACE))) // They tell the same.
		dimension_list_remove(&usual, DIMENSION(FIELDS));
	return usual;
}

struct error *save_profile(struct loader *loader, const struct save_request *request,
			   struct buffer *out)
{
	const struct view_needs needs = {
		.required = NEEDS_SYMBOLS | NEEDS_STACKS,
		.required_dimensions = request->kept,
		.optional_dimensions = usual_dimensions(loader->request, &request->dropped),
		.detail = DETAIL_ALL,
		.kernel_offsets = true,
	};
	const struct sum_options options = { .is_for_saving = true };
	struct profile_part part;
	struct error *err =
		load_sum(loader, request->inputs, &needs, &options, request->shards, &part);
	if (err)
		return err;
	loader_keep(loader, part.profile, (GDestroyNotify)profile_destroy);
	if (!profile_has_tracepoints(part.profile)) // A reader knows that they would be empty.
		dimension_list_remove(&part.profile->dimensions, DIMENSION(FIELDS));
	return error_wrap(pprof_write(&part, loader->run->pool, out),
			  "the profile needs %s to fit in %s", setting_name(SETTING_DROP_LABELS),
			  request->output_name);
}
