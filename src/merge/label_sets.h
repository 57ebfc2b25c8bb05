// Numbers the distinct label sets of one worker's observations. They are looked up by their raw
// values, so each is resolved once. Only where very many raw values come to the same labels are
// they forgotten, to keep memory in line with the result.
// Threads: a plan is immutable. The sets are their worker's alone.
#pragma once

#include "base/containers/intern.h"
#include "dimension/observation.h"
#include "profile/profile.h"

// How a recording fills the columns of a profile.
struct label_plan {
	struct dimension_list columns;
	// Columns that no event has sampled are left out, and cost nothing.
	struct taken_column {
		struct bound_dimension dimension;
		unsigned column;
	} * taken;
	unsigned taken_count;
	const bool *has_labels; // By event: whether it has any of them.
};

// The plan lives in the arena. Fails if a dimension refuses the recording.
struct error *label_plan_make(const struct recording *recording,
			      const struct dimension_list *dimensions, struct arena *arena,
			      struct label_plan *ret);

struct raw_set {
	uint32_t number; // Of its labels.
	uint32_t word_count;
	size_t first_word;
};

struct label_sets {
	const struct label_plan *plan;
	VECTOR(struct label_value) values; // Of the taken columns, set after set.
	struct intern_table labels;	   // The same as bytes, which hold the texts.
	struct arena texts;

	VECTOR(struct raw_set) raw_sets;
	struct hash_index raw_index;
	VECTOR(uint64_t) raw_words;

	// Of the observation at hand.
	VECTOR(uint64_t) wanted;
	struct buffer resolved;
};

// It must then stay where it is.
void label_sets_init(struct label_sets *sets, const struct label_plan *plan);
// Into one that is empty.
void label_sets_copy(struct label_sets *to, const struct label_sets *from);
void label_sets_deinit(struct label_sets *sets);
// Counts from 0.
uint32_t label_sets_number(struct label_sets *sets, const struct observation *observation);

static inline uint32_t label_sets_count(const struct label_sets *sets)
{
	return (uint32_t)sets->labels.all.count;
}

// Gives a profile its set 0, which has only the host and the file, and room for `more`.
void label_sets_start(struct profile *profile, const struct recording *recording, size_t more);
// Puts them after those that the profile has. It takes over their texts.
void label_sets_append(struct profile *profile, struct label_sets *sets);
