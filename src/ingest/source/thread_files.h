// How many data.N files a `perf record --threads` folder should have.
#pragma once

#include "ingest/header/recording.h"

// By the files that are there, and by what the main file says. That must have been opened.
struct error *thread_files_count(const struct recording *recording, const char *folder,
				 unsigned *ret);
