// The request's recordings as one SQLite database.
#pragma once

#include "load/loader.h"
#include "output/destination.h"

// `to` is an empty file, open for reading and writing. The request's shard is not heeded, nor
// any weight but wall-clock time.
struct error *sql_write(struct loader *loader, struct destination to);
