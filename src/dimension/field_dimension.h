// The dimension of one field of tracepoints. It is made from the user's word, and each input then
// says which of its events have the field.
// Threads: immutable. Ownership: it lives in the arena that it was made in.
#pragma once

#include "dimension/field_catalog.h"

struct field_dimension {
	struct dimension row;
	struct field_spec spec;
	// The error if the word may as well be a mistyped sort key, and an input has no fields.
	const char *if_unknown;
};

// `spec` must be of one field. It and `if_unknown`, which may be NULL, are borrowed.
const struct field_dimension *field_dimension_create(struct field_spec spec, const char *if_unknown,
						     struct arena *arena);
// NULL for another kind of row.
const struct field_dimension *field_dimension_of(const struct dimension *row);
// As field_catalog_find().
struct error *field_dimension_find(const struct field_dimension *dimension,
				   const struct field_catalog *catalog, bool *ret);
