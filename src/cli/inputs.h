// The files that the user names as input: lists of them, their kinds, and a shard's share.
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "profile/part.h"

#define MOST_SHARDS 1000000

// Each word is a path, or @FILE for a list of them. Gives the paths, sorted, with their repeats.
struct error *inputs_expand(const char *const *words, GPtrArray **ret);

// False for a recording, and for what cannot be read. Takes nothing out of a pipe.
bool input_is_saved(const char *path);
// Any thread may call this. `path` may be "-".
struct error *input_read_whole(const char *path, GBytes **ret);
// For messages and labels.
const char *input_name(const char *path);

// Parses "I/N". Without `text`, gives the only shard of one.
struct error *shard_parse(const char *text, struct shard *ret);
// Stands for a list in the shards that are cut from it.
uint64_t inputs_fingerprint(const GPtrArray *paths);
