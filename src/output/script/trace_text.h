// A tracepoint's fields, as `script` prints them. Many events repeat a few values over and over,
// such as the threads that hand a CPU to each other, so their texts are remembered.
// Threads: each worker has its own. A zeroed one is ready.
#pragma once

#include "dimension/observation.h"
#include "output/script/text_memo.h"

struct trace_texts {
	struct text_memo memo;
	// By event, of which several may share one: how many more the memo has lately missed than
	// hit. In a block of their own, they could share a cache line with what other workers read.
	uint8_t misses[256];
};

void trace_texts_deinit(struct trace_texts *texts);
void trace_texts_append(struct trace_texts *texts, const struct observation *seen,
			struct buffer *out);
