// Writes a recording's mappings anew: with the functions of jitdump files, or with build ids.
// Readers sort records by their times, so these can follow all others in a file without rounds.
// Threads: one at a time.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "ingest/header/recording.h"
#include "ingest/timeline/mapping_log.h"
#include "output/inject/perf_data_writer.h"
#include "symcache/symcache.h"

struct mapping_changes {
	bool adds_functions;
	const char *code_folder; // Where the file with those goes,
	mode_t code_mode;	 // and who may read it.
	bool adds_build_ids;
	bool drops_unused;
};

static inline bool mappings_are_changed(const struct mapping_changes *changes)
{
	return changes->adds_functions || changes->adds_build_ids;
}

// `module` may be NULL.
bool module_can_have_build_id(const struct module *module);

struct new_mappings {
	const struct mapping_changes *changes;
	const struct recording *recording;
	struct symcache *cache;
	const struct mapping_log *log;
	GHashTable *hit_paths; // A set: those of the modules that samples fall into.
};

// Appends the records. If they name a new file, writes that and gives `writer` its build id.
struct error *new_mappings_append(const struct new_mappings *mappings,
				  struct perf_data_writer *writer, struct buffer *out);
