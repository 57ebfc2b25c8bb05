// That no sample shows a JVM freeing code (freed_code.h) proves something only if such work would
// have been sampled: on any thread and CPU, at any time, and though it may take just milliseconds.
// Threads: any.
#pragma once

#include "ingest/ingest.h"

// Why it may not have been, in words that can follow "as"; NULL if it would. Takes the ingest of a
// pass that has ended.
const char *blind_spot_of(const struct recording *recording, const struct ingest *ingest);
