// The rows of a report: a profile's entries, grouped by sort keys and put in order.
// Threads: a table is immutable once made. Ownership: it borrows the profile, and copies the query.
#pragma once

#include "base/threads/pool.h"
#include "profile/rows/sort_key.h"

struct row_query {
	// The events, each of which has a weight in every row. The first decides the order.
	uint32_t event, event_count; // Consecutive; a count of 0 means 1.
	uint32_t ranking_event; // Counts from `event`. If there is such a one, it decides instead.
	struct key_list keys;
	struct key_settings settings;
	bool children;	     // Also credits each sample, once, to the rows of its callers.
	bool self_is_inline; // Self time goes to the innermost inlined function, not the real one.
	// Else rows go by total period, then self period, and only then by the keys.
	bool ordered_by_keys_alone;
	// Chooses the entries; NULL takes all. Called from any worker, and only during creation.
	bool (*admits)(const void *context, const struct profile_entry *entry);
	const void *context;
};

struct row {
	const struct row_weight *weights; // One for each event of the query.
	const struct key_value *values;	  // One for each key of the query; zeros for a measure.
	// One of the row's entries and places, by chance: only what the keys name holds for all.
	const struct profile_entry *entry;
	struct code_site site;
	uint64_t identity; // Within its table.
};

struct row_table {
	const struct profile *profile;
	struct row_query query;
	const struct row *rows;
	size_t count;
	// For each event of the query, the sum of the entries that were admitted.
	const struct row_weight *sums;
	struct row_identities *identities; // For call trees.
	struct arena arena;
};

struct row_table *row_table_create(struct pool *pool, const struct profile *profile,
				   const struct row_query *query);
void row_table_destroy(struct row_table *table);
DEFINE_SCOPED(struct row_table, row_table_destroy)

// What a limit on rows tests: the share of its first event, with children. Where rows go by
// latency, it is a share of that.
double row_percent(const struct row_table *table, const struct row *row);

// Appends the printable, unpadded text of key number `key`, which is no measure.
void row_append_key(struct buffer *out, const struct row_table *table, const struct row *row,
		    unsigned key);

// Orders by the values of the first `key_count` keys alone. The rows may be of different tables
// and profiles, if those keys are the same: 0 means that they are the same row.
int row_compare_keys(const struct row *a, const struct row *b, unsigned key_count);
