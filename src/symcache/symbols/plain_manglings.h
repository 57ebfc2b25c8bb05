// The manglings that libiberty does not know: the JVM's descriptors, and OCaml's names.
// Threads: any.
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

// A quick test, which may err towards true.
bool may_have_plain_mangling(const char *name);
// Appends the name as people write it, or as it is if it has neither mangling.
void append_plainly_demangled(struct buffer *out, const char *name, bool with_return_type);
