// The file that gcc's -fauto-profile reads. Each gcc takes just one version of it.
#pragma once

#include "base/buffer.h"
#include "output/pgo/source_profile.h"

// Here `gcc` is the compiler's major version, such as 12.
struct source_dialect gcc_afdo_dialect(unsigned gcc);
void gcc_afdo_write(const struct source_profile *profile, unsigned gcc, struct buffer *out);

// From a DW_AT_producer, such as "GNU C17 12.2.0 -O2". 0 for NULL, or for another compiler.
unsigned gcc_version_of_producer(const char *producer);
