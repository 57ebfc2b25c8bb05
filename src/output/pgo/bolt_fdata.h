// The .fdata file that llvm-bolt reads: counts of branches, or else of samples, by symbol and
// offset. It takes no debug data.
#pragma once

#include "base/buffer.h"
#include "output/pgo/code_profile.h"

struct coverage bolt_fdata_write(struct pool *pool, const struct code_profile *profile,
				 struct buffer *out);
