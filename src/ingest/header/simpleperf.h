// What Android's simpleperf keeps in records and sections of its own, where perf has a header.
#pragma once

#include "ingest/header/recording.h"

// These come before features_apply() and after it. They leave perf's recordings as they are.
// Takes the tracepoints' formats, and the ids of events that were opened while it recorded.
struct error *simpleperf_read_records(struct recording *recording);
// Names the tracepoints that have no format.
void simpleperf_name_events(struct recording *recording);

bool path_is_bytecode(const char *path);
// Whether a mapping of this file, though not executable, can hold frames: simpleperf puts the
// places of interpreted Java methods into its stacks.
bool simpleperf_maps_bytecode(const struct recording *recording, const char *path);
