// Writes the contexts of an export, with their frames and the locations of those.
#pragma once

#include "output/sql/sql_export.h"

// Leaves out those that were dropped, and returns whether there were any.
bool context_rows_write(const struct sql_export *export, struct pool *pool);
