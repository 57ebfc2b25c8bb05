#include "load/views/waits.h"

#include "output/waits/waits_output.h"

struct error *waits_describe(struct loader *loader, const struct waits_request *request,
			     struct buffer *out)
{
	struct view_needs needs = {
		.required = NEEDS_SYMBOLS | NEEDS_STACKS | NEEDS_STATES,
		.optional = NEEDS_WAKER_STACKS | NEEDS_MOMENTS,
		.detail = DETAIL_INLINES,
	};
	dimension_list_add_threads(&needs.required_dimensions);
	dimension_list_remove(&needs.required_dimensions, DIMENSION(HOST));
	dimension_list_add(&needs.required_dimensions, DIMENSION(STATE));
	dimension_list_add(&needs.required_dimensions, DIMENSION(WAKER));
	dimension_list_add(&needs.required_dimensions, DIMENSION(WAKER_TID));
	dimension_list_add(&needs.optional_dimensions, DIMENSION(FILE));
	const struct profile *profile;
	struct error *err = load_profile(loader, NULL, &needs, &profile);
	if (err)
		return err;
	SCOPED(waits_destroy) struct waits *waits = waits_create(loader->run->pool, profile);
	timings_end_pass(loader->run->timings, "follow waits");
	if (!waits->has_times)
		warnings_add(
			loader->run->warnings, WARNING_NOTICE,
			"chains of waits need the times of samples, which a saved profile lacks");
	(request->is_json ? waits_append_json : waits_append_text)(waits, request->limit, out);
	return NULL;
}
