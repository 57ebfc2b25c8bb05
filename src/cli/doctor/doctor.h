// A diagnosis, for people and for scripts.
#pragma once

#include "output/doctor/diagnosis.h"

// `input` is the recording's name.
void doctor_text(const struct diagnosis *diagnosis, const char *input, struct buffer *out);
// `warnings` is NULL-ended.
void doctor_json(const struct diagnosis *diagnosis, const char *input, char *const *warnings,
		 struct buffer *out);

struct stack_totals {
	uint64_t unwound, complete, stitched, incomplete;
};

static inline struct stack_totals diagnosis_totals(const struct diagnosis *diagnosis)
{
	const uint64_t *ends = diagnosis->ends;
	struct stack_totals totals = { .complete = ends[STACK_COMPLETE],
				       .stitched = ends[STACK_STITCHED] };
	for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
		totals.unwound += stack_end_is_recorded(end) ? 0 : ends[end];
		totals.incomplete += stack_end_is_incomplete(end) ? ends[end] : 0;
	}
	return totals;
}
