// An unwound stack in the form of an ordinary callchain, which `inject` writes and the unwinder
// reads back. With U and K for the markers PERF_CONTEXT_USER and PERF_CONTEXT_KERNEL:
//
//     recorded chain   U K U   ip  caller-1  caller-1   U interrupted  caller-1   U ... U
//                      mark                             any exact frame           how it ended
//
// Two more U come before the first frame that stitching borrowed.
// Callers are one byte back, as perf looks a recorded address up just as it is. The mark tells us
// not to go back another byte: no recorder returns to the kernel from user space, though simpleperf
// repeats markers. Other readers skip all of them.
#pragma once

#include "ingest/format/sample.h"
#include "ingest/timeline/task_view.h"
#include "unwind/chains/known_callers.h"
#include "unwind/sites/stack.h"

// Writes at most `room` words for the unwound part of `stack`, and returns their number.
size_t converted_chain_write(const struct stack *stack, size_t room, unaligned_u64 *words);
// The most words that the above can need.
size_t converted_chain_bound(const struct stack *stack);

#define MARK_WORDS 3

// The length of the sample's chain before the mark; all of it if there is none.
static inline uint64_t converted_chain_start(const struct sample *sample)
{
	const unaligned_u64 *chain = sample->chain;
	for (uint64_t i = 0; i + MARK_WORDS <= sample->chain_length; i++)
		if (chain[i] == (uint64_t)PERF_CONTEXT_USER)
			return chain[i + 1] == (uint64_t)PERF_CONTEXT_KERNEL &&
					       chain[i + 2] == chain[i]
				       ? i
				       : sample->chain_length;
	return sample->chain_length;
}

// Appends at most `limit` of the frames after the mark, which must be there.
enum stack_end converted_chain_read(struct site_cache *cache, struct known_callers *known,
				    const struct task_view *task, const struct sample *sample,
				    uint32_t limit, struct frames *frames);
