// The threads of a recording as a tree, each perhaps with its mappings: `report --tasks`.
// Threads: the workers pick out the records, and the pipeline's ordered step applies them.
#pragma once

#include "output/destination.h"
#include "workers/pipeline.h"

// Uses up the recording's records.
struct error *task_list_write(struct recording *recording, bool with_mappings,
			      struct destination to);
