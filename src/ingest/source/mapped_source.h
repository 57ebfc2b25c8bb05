// The source for records that lie in a mapped file. Reading only names the next slice, so all the
// work of paging it in and scanning it is parallel.
#pragma once

#include "ingest/source/source.h"

// The records are the `size` bytes at `offset`. Takes a reference to the file; borrows the name.
// Reading ahead takes a thread, which starts once a worker has had to wait for the disk.
struct source *mapped_source_create(const char *name, GMappedFile *file, uint64_t offset,
				    uint64_t size, bool may_read_ahead);
