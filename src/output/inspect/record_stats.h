// `report --stats`: how many records of each type a recording has, and how many samples each event.
#pragma once

#include "workers/pipeline.h"

// `progress` may be NULL.
struct error *record_stats_append(struct recording *recording, struct progress *progress,
				  struct buffer *out);
