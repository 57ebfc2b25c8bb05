// A plain walk over a recording's records, beside the pipeline's, for a rare question that cannot
// wait. Threads: any.
#pragma once

#include "ingest/header/recording.h"

// Unpacks and swaps them, and takes the files of a folder in turn. Damage may end a file's walk.
// `visit` returns whether to go on.
void recording_each_record(const struct recording *recording,
			   bool (*visit)(void *context, const struct record *record),
			   void *context);
