// An insert-only hash table that threads share, on liburcu's cds_lfht.
// Threads: any may find and add, without a lock; of two racing adds, the first wins.
// Ownership: the table owns the entries that it took, and frees them when it is destroyed.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <urcu/urcu-bp.h>

#include <urcu/rculfhash.h>

struct shared_key {
	const void *object;
	uint64_t number;
	bool flag;
};

// The first member of an entry.
struct shared_entry {
	struct cds_lfht_node node;
	struct shared_key key;
	atomic_bool is_filled; // Repeats liburcu's ordering where ThreadSanitizer can see it.
};

struct shared_table;

struct shared_table *shared_table_create(void (*destroy_entry)(void *entry));
void shared_table_destroy(struct shared_table *table);

void *shared_table_find(struct shared_table *table, struct shared_key key);
// Takes `entry`, and returns it or the one that was there first.
void *shared_table_add(struct shared_table *table, struct shared_key key,
		       struct shared_entry *entry);
