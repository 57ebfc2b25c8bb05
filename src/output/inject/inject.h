// `inject`: a recording written anew, record by record and in file order.
#pragma once

#include "output/inject/new_mappings.h"
#include "output/inject/perf_data_writer.h"
#include "workers/pipeline.h"
#include "workers/selector.h"

struct inject_options {
	struct perf_data_shape shape;
	bool adds_build_ids;
	bool lists_all_mapped; // And not only the files that samples fall into.
	struct mapping_changes mappings;
	struct selection_options selection;
	struct progress *progress; // May be NULL.
};

struct error *inject_write(struct recording *recording, struct symcache *cache,
			   const struct inject_options *options, struct destination to);
