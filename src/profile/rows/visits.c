#include "profile/rows/visits.h"

struct tour {
	struct visits *visits;
	const struct bundles *bundles;
	class_visitor *visit;
	void *context;
};

void visits_deinit(struct visits *visits)
{
	g_free(visits->by_location);
	g_free(visits->by_class);
}

static void visit_frames(const struct tour *tour, uint32_t number)
{
	const struct site_classes *sites = tour->bundles->sites;
	const struct bundle *bundle = &tour->bundles->all[number];
	const uint32_t *frames = bundle_frames(bundle);
	uint32_t *by_location = tour->visits->by_location, *by_class = tour->visits->by_class;
	uint32_t now = tour->visits->passed, until = now + bundle->entry_count;
	for (uint32_t i = 0; i < bundle->frame_count; i++) {
		uint32_t frame =
			tour->bundles->is_outermost_first ? bundle->frame_count - 1 - i : i;
		uint32_t location = frames[frame];
		if (by_location[location] > now)
			continue;
		by_location[location] = until;
		uint32_t end = sites->first_slot[location + 1];
		for (uint32_t slot = sites->first_slot[location] + 1; slot < end; slot++) {
			uint32_t class = sites->of_slot[slot];
			if (by_class[class] <= now) {
				by_class[class] = until;
				tour->visit(tour->context, class, number, frame);
			}
		}
	}
}

static void visit_bundle(const struct tour *tour, uint32_t number)
{
	const struct bundle *bundle = &tour->bundles->all[number];
	uint32_t end = tour->visits->passed + bundle->entry_count;
	visit_frames(tour, number);
	if (bundle->entry_count == 1)
		tour->visits->passed++;
	for (uint32_t branch = bundle->first_branch; tour->visits->passed < end; branch++)
		visit_bundle(tour, branch);
}

void visit_classes(struct visits *visits, const struct bundles *bundles,
		   const struct bundle_root *root, uint32_t skipped, class_visitor *visit,
		   void *context)
{
	if (!visits->by_location) {
		visits->by_location = g_new0(uint32_t, bundles->sites->profile->location_count);
		visits->by_class = g_new0(uint32_t, bundles->sites->limit);
	}
	if (skipped != NO_CLASS)
		visits->by_class[skipped] = visits->passed + bundles->all[root->bundle].entry_count;
	visit_bundle(&(struct tour){ visits, bundles, visit, context }, root->bundle);
}
