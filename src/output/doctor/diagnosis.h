// Goes through a recording to find what cuts its stacks short and what leaves its frames unnamed.
#pragma once

#include "output/doctor/stack_needs.h"
#include "workers/pipeline.h"
#include "workers/selector.h"

enum cause {
	CAUSE_NONE,
	// These cost callers.
	CAUSE_NO_CALL_GRAPH,
	CAUSE_BROKEN_CHAIN,
	CAUSE_DEPTH_LIMIT,
	CAUSE_CHAIN_FULL,
	CAUSE_LBR_FULL,
	CAUSE_GAP,
	CAUSE_COPY_TOO_SMALL,
	CAUSE_NOT_COPIED,
	CAUSE_ON_OTHER_STACK,
	CAUSE_SWITCHING,
	CAUSE_NO_UNWIND_DATA,
	CAUSE_BAD_UNWIND_DATA,
	CAUSE_UNSUPPORTED_CPU,
	// These cost callers and names.
	CAUSE_FILE_MISSING,
	CAUSE_BUILD_ID_DIFFERS,
	CAUSE_UNMAPPED,
	// These cost names.
	CAUSE_KERNEL_HIDDEN,
	CAUSE_NO_KERNEL_SYMBOLS,
	CAUSE_NO_JIT_NAMES,
	CAUSE_STRIPPED,
	CAUSE_NO_DEBUG_INFO,
	CAUSE_COUNT,
};

struct culprit {
	const struct module *module;
	struct module_file file;
	struct build_id build_id; // The one to look for.
	uint64_t samples;
};

struct finding {
	enum cause cause;
	uint64_t samples;
	GArray *culprits; // Of struct culprit, costliest first. Empty where no file is to blame.
};

struct diagnosis {
	uint64_t samples;
	uint64_t ends[STACK_END_COUNT];
	struct finding findings[CAUSE_COUNT]; // Costliest first.
	size_t finding_count;
	struct stack_advice stack_advice;
	uint32_t max_stack;
};

// Uses up the recording's records. `progress` may be NULL.
struct error *diagnosis_create(struct recording *recording, struct symcache *cache,
			       const struct selection_options *options, struct progress *progress,
			       struct diagnosis **ret);
void diagnosis_destroy(struct diagnosis *diagnosis);
DEFINE_SCOPED(struct diagnosis, diagnosis_destroy)
