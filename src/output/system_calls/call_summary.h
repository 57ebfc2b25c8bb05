// The system calls of each thread as text, in the layout of `perf trace -s`.
#pragma once

#include "output/system_calls/call_counts.h"

void call_summary_append(struct buffer *out, const struct call_counts *counts);
