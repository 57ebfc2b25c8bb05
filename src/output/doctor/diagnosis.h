// Goes through a recording to find what cuts its stacks short and what leaves its frames unnamed.
#pragma once

#include "output/doctor/stack_needs.h"
#include "workers/pipeline.h"
#include "workers/sieve.h"

enum ailment {
	AILMENT_NONE,
	// These cost callers.
	AILMENT_NO_CALL_GRAPH,
	AILMENT_BROKEN_CHAIN,
	AILMENT_DEPTH_LIMIT,
	AILMENT_CHAIN_FULL,
	AILMENT_LBR_FULL,
	AILMENT_GAP,
	AILMENT_COPY_TOO_SMALL,
	AILMENT_NOT_COPIED,
	AILMENT_ON_OTHER_STACK,
	AILMENT_SWITCHING,
	AILMENT_NO_UNWIND_DATA,
	AILMENT_BAD_UNWIND_DATA,
	AILMENT_UNSUPPORTED_CPU,
	// These cost callers and names.
	AILMENT_FILE_MISSING,
	AILMENT_BUILD_ID_DIFFERS,
	AILMENT_UNMAPPED,
	// These cost names.
	AILMENT_KERNEL_HIDDEN,
	AILMENT_NO_KERNEL_SYMBOLS,
	AILMENT_NO_JIT_NAMES,
	AILMENT_STRIPPED,
	AILMENT_NO_DEBUG_INFO,
	AILMENT_COUNT,
};

struct culprit {
	const struct module *module;
	struct module_file file;
	struct build_id build_id; // The one to look for.
	uint64_t samples;
};

struct finding {
	enum ailment ailment;
	uint64_t samples;
	GArray *culprits; // Of struct culprit, costliest first. Empty where no file is to blame.
};

struct diagnosis {
	uint64_t samples;
	uint64_t ends[STACK_END_COUNT];
	struct finding findings[AILMENT_COUNT]; // Costliest first.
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
