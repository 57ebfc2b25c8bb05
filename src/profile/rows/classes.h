// Turns equality of content into equality of integers, so that no pass over stacks sees a string.
#pragma once

#include "base/threads/pool.h"
#include "profile/rows/sort_key.h"

#define NO_CLASS UINT32_MAX

// Workers' tables are merged by partitions of the hashes. The low bits are the tables' own.
#define PARTITIONS 16
static inline unsigned partition_of(uint32_t hash)
{
	return hash / (UINT32_MAX / PARTITIONS + 1);
}

// Fills in the values of an item, or returns false to leave it out. Called on any worker.
typedef bool item_values(const void *context, size_t item, struct key_value *values);

// For each item, one item that stands for all with the same `width` values, or NO_CLASS. Which one
// that is depends on timing. For g_free().
uint32_t *classify_items(struct pool *pool, size_t count, unsigned width, item_values *values_of,
			 const void *context);

// The classes of a profile's code. Each location has consecutive slots: one for where its self time
// goes, then one for each frame, innermost first.
struct site_classes {
	const struct profile *profile;
	bool by_function, self_is_inline;
	uint32_t *first_slot; // By location, and one past the last.
	uint32_t *of_slot;
	uint32_t limit; // Classes are below it.
};

typedef void site_values(const void *context, const struct code_site *site,
			 struct key_value *values);

// The caller has set the first three fields. `by_function` promises that `values_of` looks at
// nothing but a site's function, which saves work.
void site_classes_fill(struct site_classes *classes, struct pool *pool, unsigned width,
		       site_values *values_of, const void *context);
void site_classes_deinit(struct site_classes *classes);
// The site that stands for a class.
struct code_site site_classes_example(const struct site_classes *classes, uint32_t class);
