// Names the mappings that a data address may lie in, which are all of a process. Their modules are
// only names: no file is looked for by them.
// Threads: one at a time.
#pragma once

#include "ingest/format/side_band.h"
#include "ingest/timeline/address_space.h"

// `previous` is the mapping that the process made before, or zeros.
struct mapping data_mapping_of(struct module_table *table, const struct mmap_record *record,
			       struct mapping previous);

// The path of the file whose variables the mapping may hold, or NULL.
static inline const char *data_module_file(const struct module *module)
{
	return module->symbol;
}
