// The view of `annotate --data-type`: which types are listed, one event after another.
#pragma once

#include "load/load.h"
#include "output/type_annotation.h"

struct data_types_request {
	const char *symbol; // Only this function's samples count. May be NULL.
	const char *type;   // With or without "struct" and its like. NULL for all.
	double least_percent;
	enum listing_column column;
};

// Appends nothing if it fails, which it also does if there is no type to list.
struct error *data_types_view_append(struct loader *loader,
				     const struct data_types_request *request, struct buffer *out);
