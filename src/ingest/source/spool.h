// A spool is a nameless temporary file, for what can be read only once but is needed twice.
// Threads: one at a time adds; any may drop.
#pragma once

#include "ingest/source/byte_stream.h"

struct spool;

struct spool *spool_create(void); // Makes no file until it is needed.
void spool_destroy(struct spool *spool);

// Gives a mapped copy of `bytes`, which starts a page and holds until it is dropped.
struct error *spool_add(struct spool *spool, struct bytes bytes, const uint8_t **ret);
void spool_drop(struct bytes copy);

// Copies the rest of the stream into a file of its own.
struct error *spool_stream(struct byte_stream *stream, int *fd);
