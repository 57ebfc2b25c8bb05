// What perf calls the types of records.
#pragma once

#include <stdint.h>

// As in "MMAP2"; NULL for an unknown type.
const char *record_type_name(uint32_t type);
