// Finds out which images are copies of one build, so that it is read once whatever its paths are.
// Threads: any; a lock guards the list. A zeroed one is empty.
#pragma once

#include <pthread.h>

#include "symcache/elf/elf_file.h"

struct image;

struct copies {
	pthread_mutex_t lock;
	GHashTable *originals;
};

void copies_deinit(struct copies *copies);
// The first image that was added with the same contents, which may be `image`. The files are
// borrowed for good; `debug_file` may be NULL.
struct image *copies_add(struct copies *copies, struct image *image, const struct elf_file *binary,
			 const struct elf_file *debug_file);
