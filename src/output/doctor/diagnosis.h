// Goes through a recording to find what cuts its stacks short and what leaves its frames unnamed.
#pragma once

#include "output/doctor/cause.h"
#include "output/doctor/stack_needs.h"
#include "workers/pipeline.h"
#include "workers/selector.h"

struct culprit {
	const struct module *module;
	struct module_file file;
	struct build_id build_id; // The one to look for.
	const char *debug_file;	  // One that it needs and lacks, or NULL.
	uint64_t samples;
};

struct finding {
	enum cause cause;
	uint64_t samples;
	unsigned runtimes; // Those of the samples' processes, as bits.
	GArray *culprits;  // Of struct culprit, costliest first. Empty where no file is to blame.
};

struct diagnosis {
	uint64_t samples;
	uint64_t ends[STACK_END_COUNT];
	struct finding findings[CAUSE_COUNT]; // Costliest first.
	size_t finding_count;
	struct stack_advice stack_advice;
	struct record_counts counts;
	bool is_damaged;

	// Borrowed, so that no advice is to do what has been done.
	const struct recording *recording;
	const struct selection_options *selection;
	const struct symcache_options *symbols; // For the caller to fill in.
};

// Uses up the recording's records. `progress` may be NULL.
struct error *diagnosis_create(struct recording *recording, struct symcache *cache,
			       const struct selection_options *options, struct progress *progress,
			       struct diagnosis **ret);
void diagnosis_destroy(struct diagnosis *diagnosis);
DEFINE_SCOPED(struct diagnosis, diagnosis_destroy)
