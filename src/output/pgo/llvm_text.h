// LLVM's sample profile, in its text form.
#pragma once

#include "base/buffer.h"
#include "output/pgo/source_profile.h"

void llvm_text_write(const struct source_profile *profile, struct buffer *out);
