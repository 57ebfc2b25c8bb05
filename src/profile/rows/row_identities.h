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
	struct bundles *bundles; // Outermost first. NULL without children.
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
