// The report's rows as JSON. docs/report.md has the schema.
#pragma once

#include "profile/rows/outline.h"

// One list of rows for each event with samples.
struct error *json_rows_write(struct pool *pool, const struct profile *profile,
			      const struct row_query *query, const struct outline_options *options,
			      int fd);
