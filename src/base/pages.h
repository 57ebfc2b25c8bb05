// Large allocations. In huge pages they cost one fault and one TLB entry instead of 512.
#pragma once

#include <stddef.h>

#define HUGE_PAGE_SIZE ((size_t)2 << 20)

// Uninitialised memory that starts a cache line. Freed with g_free().
void *pages_alloc(size_t size);
void *pages_alloc_zeroed(size_t size);

// Zeroed memory that costs nothing until a thread touches it.
void *pages_map(size_t size);
void pages_unmap(void *memory, size_t size);
