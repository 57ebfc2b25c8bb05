// The TRACING_DATA section: the kernel's description of each tracepoint that was recorded.
#pragma once

#include "ingest/header/recording.h"

// Gives the recording's tracepoints their formats, and names those that have no name yet.
void tracing_data_read(struct recording *recording, struct cursor *section);
