// Tells which data the instructions of one image touch. It opens the DWARF a second time, with the
// locations of variables, which nothing else reads.
// Threads: any, one at a time under its lock. Each function is read once.
#pragma once

#include "symcache/image.h"

// `file` has the image's DWARF, or is NULL. All three must outlive the result.
struct access_reader *access_reader_create(struct symcache_context *context, struct image *image,
					   const struct elf_file *file);
void access_reader_destroy(struct access_reader *reader);

struct data_access access_reader_find(struct access_reader *reader, uint64_t offset);
