// The stacks of a table's entries, with their common beginnings joined. Most stacks pass through
// the same few callers, which a pass over bundles meets once and not once for each entry.
//
//     main run ─┬─ parse ─┬─ malloc        Three entries in five bundles. Each bundle has
//               │         └─ (no frames)   the weight of the entries at its leaves.
//               └─ write
//
// Entries under one root have the same event and the same own row. Which of those share a root
// depends on timing.
// Threads: immutable once made. Ownership: they borrow the profile.
#pragma once

#include "profile/rows/row_identities.h"

// So many entries are bundled in one task.
#define BUNDLE_BATCH 4096

struct bundle {
	uint64_t samples, period, latency, largest;
	union {
		uint32_t few_frames[2];
		const uint32_t *many_frames;
	};
	uint32_t first_branch; // Its branches go on from there, until they have all its entries.
	uint16_t frame_count;
	uint16_t entry_count; // Those with equal stacks count as one, so it is 1 for a leaf.
};

// Locations, innermost first.
static inline const uint32_t *bundle_frames(const struct bundle *bundle)
{
	return bundle->frame_count <= G_N_ELEMENTS(bundle->few_frames) ? bundle->few_frames
								       : bundle->many_frames;
}

struct bundle_root {
	uint32_t bundle;
	uint32_t event, entry_class, self_class;
};

struct bundles {
	const struct site_classes *sites;
	bool is_outermost_first;
	bool by_function;   // Then a location stands for all with the same functions.
	struct bundle *all; // With gaps.
	struct bundle_batch {
		const struct bundle_root *roots;
		uint32_t root_count;
	} * batches;
	size_t batch_count;
	struct arena arena;
};

// Of the entries that have a class and a stack. `identities` must outlive them.
struct bundles *bundles_create(struct pool *pool, const struct row_identities *identities,
			       bool is_outermost_first, bool by_function);
void bundles_destroy(struct bundles *bundles);
