// A folder of files that later runs may reuse, each named by a hash of what it was made from. It
// holds 1 GB at most: the files that were used longest ago make room. Nothing in it is needed, so
// no failure is reported. A file appears whole or not at all, but may be damaged afterwards, which
// is for its reader to notice. Only the user's own folder and files are used, and only they can
// read them.
// Threads: any, as may any number of processes. A file is for one thread until it is published.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/scope.h"

#define CACHE_FOLDER_VARIABLE "FASTREPORT_CACHE"

struct cache_key {
	uint64_t words[2];
};

struct cache_folder;
struct cache_file;

// Makes it if need be. NULL if it is turned off, or cannot be used.
struct cache_folder *cache_folder_open(void);
void cache_folder_close(struct cache_folder *folder); // Accepts NULL.
DEFINE_SCOPED(struct cache_folder, cache_folder_close)

// Both give NULL on failure. A file may outlive `folder`, and can be read even once it is deleted.
struct cache_file *cache_file_open(const struct cache_folder *folder, struct cache_key key);
// Fails unless the disk has room for `size` bytes.
struct cache_file *cache_file_create(const struct cache_folder *folder, struct cache_key key,
				     uint64_t size);
void cache_file_close(struct cache_file *file); // Accepts NULL.

void cache_file_append(struct cache_file *file, const void *data, size_t size);
// Lets others find it, unless something could not be appended.
void cache_file_publish(struct cache_file *file);

uint64_t cache_file_size(const struct cache_file *file);
bool cache_file_read(const struct cache_file *file, uint64_t offset, void *out, size_t size);
void cache_file_remove(const struct cache_file *file);
