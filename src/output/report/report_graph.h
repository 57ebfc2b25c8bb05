// The call graph under a row of the report.
#pragma once

#include "output/report/report.h"
#include "profile/trees/branch_counts.h"

void report_append_graph(struct buffer *out, const struct report_options *options,
			 const struct row_table *table, const struct row *row,
			 const struct call_node *root, const struct branch_forest *branches);
