// The paths of the cgroups that samples name by id.
// Threads: ingest puts each new cgroup before a list that never changes, and a chunk carries the
//   list as it was when the chunk left. Each worker has an index of its own on it.
// Ownership: the list lives as long as the ingest.
#pragma once

#include <glib.h>

#include "base/arena.h"

struct cgroup_list; // NULL is the empty one.

const struct cgroup_list *cgroup_list_prepend(const struct cgroup_list *list, struct arena *arena,
					      uint64_t id, const char *path);

// A zeroed one is empty.
struct cgroup_index {
	GHashTable *by_id;
	size_t indexed_length, visible_length;
};

void cgroup_index_deinit(struct cgroup_index *index);
// From now on it answers as this list does, whichever it has seen before.
void cgroup_index_use(struct cgroup_index *index, const struct cgroup_list *list);
// NULL if the list does not tell it.
const char *cgroup_index_path(const struct cgroup_index *index, uint64_t id);
