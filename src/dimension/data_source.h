// The words for PERF_SAMPLE_DATA_SRC, which says how a memory access went. They are perf's.
// Threads: any.
#pragma once

#include "base/buffer.h"

enum source_aspect {
	SOURCE_OPERATION,
	SOURCE_LEVEL, // Of the memory hierarchy.
	SOURCE_SNOOP,
	SOURCE_TLB,
	SOURCE_LOCK,
	SOURCE_BLOCK,
};

// The bits of `source` that tell of the aspect.
uint64_t data_source_bits(uint64_t source, enum source_aspect aspect);
void data_source_append(struct buffer *out, uint64_t source, enum source_aspect aspect);
// The number, and then every aspect.
void data_source_append_all(struct buffer *out, uint64_t source);
