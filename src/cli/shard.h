// What --shard asks for, and what a shard says of itself so that it meets only its own set.
#pragma once

#include "cli/session.h"
#include "profile/sum/sum.h"

// Parses "I/N". Without `text`, gives the only shard of one.
struct error *shard_parse(const char *text, struct shard *ret);
// Stands for a list in the shards that are cut from it.
uint64_t shard_whole_of_list(const GPtrArray *paths);

// The user's options that shape samples, one to a line, for g_free(). They are saved, so their
// spelling must last.
// These act on recordings only.
char *shard_reading_options(const struct session *session);
// These act on saved profiles too.
char *shard_narrowing_options(const struct session *session, const struct sum_options *sum);
