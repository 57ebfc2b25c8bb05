// Where a kernel whose address is hidden must have lain, by its samples.
// Threads: any.
#pragma once

#include "base/files/file_identity.h"
#include "ingest/header/recording.h"

// Sets the `offset` and `size` of `ret`, unless there are no such samples. It takes a
// pass over the recording.
void sampled_kernel_find(const struct recording *recording, record_walk *walk,
			 struct file_evidence *ret);
