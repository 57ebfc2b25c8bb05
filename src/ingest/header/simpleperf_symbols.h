// The functions that simpleperf lists in its recording: those that had samples. A phone's files are
// seldom at hand, so they are often the only names.
// Threads: immutable once read.
#pragma once

#include "ingest/format/side_band.h"
#include "ingest/header/recording.h"

struct simpleperf_symbols;

// NULL if the recording has none. Of a damaged list it takes the files that are whole.
struct simpleperf_symbols *simpleperf_symbols_read(const struct recording *recording);
void simpleperf_symbols_destroy(struct simpleperf_symbols *symbols);

// Fills in `module->listed` for that mapping, if there is a list for it.
void simpleperf_symbols_attach(const struct simpleperf_symbols *symbols,
			       const struct mmap_record *mapping, struct module *module);
