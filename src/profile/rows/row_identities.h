// Which rows an entry belongs to. Private to rows and call trees.
// A row's identity is the class of its entries' labels and the class of its code.
#pragma once

#include "base/containers/hash_index.h"
#include "profile/rows/classes.h"

// Entries are handed to workers in batches of this many.
#define ENTRY_BATCH 2048

struct row_identities {
	uint32_t *of_entry; // NO_CLASS for an entry that the table leaves out.
	struct site_classes sites;
};

static inline uint64_t row_identity(uint32_t entry_class, uint32_t site_class)
{
	return (uint64_t)entry_class << 32 | site_class;
}

struct identity_probe {
	const uint64_t *known;
	uint64_t identity;
};

static inline bool has_identity(const void *key, uint32_t item)
{
	const struct identity_probe *probe = key;
	return probe->known[item] == probe->identity;
}

static inline uint32_t find_identity(const struct hash_index *index, const uint64_t *known,
				     uint64_t identity)
{
	return hash_index_find(index, hash_u64(identity), has_identity,
			       &(struct identity_probe){ known, identity });
}

static inline uint32_t self_class(const struct site_classes *sites,
				  const struct profile_entry *entry)
{
	return sites->of_slot[sites->first_slot[entry->labels.leaf]];
}

// One worker's memory of the last entry in which it met each location and class.
struct visits {
	uint32_t *by_location, *by_class;
};

static inline void visits_prepare(struct visits *visits, const struct site_classes *sites)
{
	if (visits->by_location)
		return;
	visits->by_location = g_new0(uint32_t, sites->profile->location_count);
	visits->by_class = g_new0(uint32_t, sites->limit);
}

static inline void visits_deinit(struct visits *visits)
{
	g_free(visits->by_location);
	g_free(visits->by_class);
}

// Calls `visit` once for each class in the stack of entry number `index`, except `skipped`, with
// the first depth at which it is met. Always inlined, so that `visit` is too.
__attribute__((always_inline)) static inline void
visit_classes(struct visits *visits, const struct site_classes *sites, size_t index,
	      uint32_t skipped, bool outermost_first,
	      void (*visit)(void *context, uint32_t class, uint32_t depth), void *context)
{
	const struct profile_entry *entry = sites->profile->entries[index];
	uint32_t stamp = (uint32_t)index + 1, count = entry->labels.depth;
	if (skipped != NO_CLASS)
		visits->by_class[skipped] = stamp;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t depth = outermost_first ? count - 1 - i : i,
			 location = entry->stack[depth];
		if (visits->by_location[location] == stamp)
			continue;
		visits->by_location[location] = stamp;
		uint32_t end = sites->first_slot[location + 1];
		for (uint32_t slot = sites->first_slot[location] + 1; slot < end; slot++) {
			uint32_t class = sites->of_slot[slot];
			if (visits->by_class[class] != stamp) {
				visits->by_class[class] = stamp;
				visit(context, class, depth);
			}
		}
	}
}
