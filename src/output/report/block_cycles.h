// `report --total-cycles`: the cycles of each stretch of code between two taken branches, in the
// layout of perf 7.2.
#pragma once

#include "output/report/report.h"
#include "workers/sample_pass.h"

// Uses up the recording's records. `cache` finds lines. Of `options`, it heeds the limit on rows,
// the style of paths and `is_quiet`.
struct error *block_cycles_append(struct recording *recording, struct symcache *cache,
				  const struct selection_options *selection,
				  const struct report_options *options, struct progress *progress,
				  struct buffer *out);
