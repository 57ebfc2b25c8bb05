// The build id of each path that samples fall into. A list of ids has one entry for a path, which
// readers apply to every file that had it; so a path that stood for several builds has none.
// Threads: one at a time.
#pragma once

#include "ingest/header/features.h"

// Zeroed, it is empty.
struct path_ids {
	GHashTable *ids;
};

void path_ids_deinit(struct path_ids *paths);
// Returns whether the path is new.
bool path_ids_add(struct path_ids *paths, const char *path, const struct build_id *id);
// NULL unless what was added for the entry's path is another id, or none (size 0).
const struct build_id *path_ids_correction(const struct path_ids *paths,
					   const struct build_id_record *entry);

// Whether files here can show that an entry of the BUILD_ID section is wrong.
bool listed_ids_can_be_checked(const struct recording *recording);
