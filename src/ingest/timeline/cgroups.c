#include "ingest/timeline/cgroups.h"

struct cgroup_list {
	const struct cgroup_list *rest;
	size_t length;
	uint64_t id;
	const char *path;
};

const struct cgroup_list *cgroup_list_prepend(const struct cgroup_list *list, struct arena *arena,
					      uint64_t id, const char *path)
{
	struct cgroup_list head = { list, list ? list->length + 1 : 1, id,
				    arena_strdup(arena, path) };
	return arena_copy(arena, &head, sizeof(head));
}

void cgroup_index_deinit(struct cgroup_index *index)
{
	g_clear_pointer(&index->by_id, g_hash_table_unref);
}

// Of two records for one id the first holds, as all later lists have it too.
void cgroup_index_use(struct cgroup_index *index, const struct cgroup_list *list)
{
	index->visible_length = list ? list->length : 0;
	if (list && !index->by_id)
		index->by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	for (; list && list->length > index->indexed_length; list = list->rest) {
		const struct cgroup_list *known = g_hash_table_lookup(index->by_id, &list->id);
		if (!known || known->length > list->length)
			g_hash_table_insert(index->by_id, (void *)&list->id, (void *)list);
	}
	index->indexed_length = MAX(index->indexed_length, index->visible_length);
}

const char *cgroup_index_path(const struct cgroup_index *index, uint64_t id)
{
	const struct cgroup_list *found =
		index->by_id ? g_hash_table_lookup(index->by_id, &id) : NULL;
	return found && found->length <= index->visible_length ? found->path : NULL;
}
