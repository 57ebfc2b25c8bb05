// Names for where there is little room. They lack details such as template arguments, but for the
// words that tell one from another: "route<4>", "vector<Json…>::clear". So different functions
// never look the same.
#pragma once

#include "profile/trees/labels.h"

// Follows each scope. No label has this character.
#define SCOPE_END "\t"

struct short_name {
	char *text;
	uint32_t spare_scopes; // Without as many, it is still like no other.
};

struct short_names {
	struct short_name *items;
	size_t count;
};

// One for each of the `ids`, which may repeat. Only those labels are told apart.
struct short_names short_names_create(struct pool *pool, const struct label_table *labels,
				      const uint32_t *ids, size_t count);
void short_names_deinit(struct short_names *names);
