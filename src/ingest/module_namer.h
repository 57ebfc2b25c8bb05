// Works out which module a mapping holds, from its path and the recording's build ids.
// Threads: one at a time.
#pragma once

#include "ingest/address_space.h"
#include "ingest/recording.h"
#include "ingest/side_band.h"

struct module_namer;

// Knows the build ids of the recording's BUILD_ID section.
struct module_namer *module_namer_create(const struct recording *recording);
void module_namer_destroy(struct module_namer *namer);

void module_namer_add_build_id(struct module_namer *namer, const struct build_id_record *record);
// The result has no module if the mapping holds no code.
struct mapping module_namer_mmap(struct module_namer *namer, const struct mmap_record *record);
struct mapping module_namer_ksymbol(struct module_namer *namer,
				    const struct ksymbol_record *record);
