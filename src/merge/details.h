// Numbers the distinct details (time slot, cgroup, tracepoint text, branch) of one worker's
// samples.
#pragma once

#include "base/containers/hash_index.h"
#include "base/vector.h"
#include "profile/profile.h"

struct detail {
	// Hashed and compared as bytes, so it has no padding.
	struct detail_numbers {
		uint64_t time_slot;
		uint64_t cgroup_id; // 0 if none was recorded.
		uint32_t branch_target;
		uint32_t prediction; // An enum prediction.
	} numbers;
	const char *trace; // May be NULL.
};

struct detail_table {
	struct hash_index index;
	VECTOR(struct detail) details;
	struct arena texts;
};

void detail_table_init(struct detail_table *table);
void detail_table_deinit(struct detail_table *table);
// Counts from 0. Copies the text of a new detail.
uint32_t detail_table_number(struct detail_table *table, const struct detail *detail);
