#include "load/views/save.h"

#include "base/advice.h"
#include "pprof/pprof.h"

static unsigned usual_labels(const struct request *request)
{
	return NEEDS_HOSTS | NEEDS_FILES | NEEDS_THREADS | NEEDS_CGROUPS |
	       (request->off_cpu ? 0 : NEEDS_TRACES);
}

struct error *save_profile(struct loader *loader, const struct save_request *request,
			   struct buffer *out)
{
	const struct view_needs needs = {
		.required = NEEDS_SYMBOLS | NEEDS_STACKS | request->kept,
		.optional = usual_labels(loader->request) & ~request->dropped,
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
	return error_wrap(pprof_write(&part, loader->run->pool, out),
			  "the profile needs %s to fit in %s", setting_name(SETTING_DROP_LABELS),
			  request->output_name);
}
