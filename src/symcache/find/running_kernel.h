// The code of the kernel that is running here.
// Threads: any.
#pragma once

#include "base/buffer.h"

// A line for the kernel and for each loaded module: its build id, start, end and name. The
// addresses are 0 where the kernel hides them.
void running_kernel_append_maps(struct buffer *out);
