#include "output/path_ids.h"

void path_ids_deinit(struct path_ids *paths)
{
	g_clear_pointer(&paths->ids, g_hash_table_unref);
}

bool path_ids_add(struct path_ids *paths, const char *path, const struct build_id *id)
{
	if (!paths->ids)
		paths->ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct build_id *known = g_hash_table_lookup(paths->ids, path);
	if (!known)
		g_hash_table_insert(paths->ids, g_strdup(path), g_memdup2(id, sizeof(*id)));
	else if (!build_id_matches(known, id))
		*known = (struct build_id){ 0 };
	return !known;
}

const struct build_id *path_ids_correction(const struct path_ids *paths,
					   const struct build_id_record *entry)
{
	if (!paths->ids || cpumode_is_guest(entry->cpumode))
		return NULL;
	const struct build_id *id = g_hash_table_lookup(paths->ids, entry->path);
	return id && !build_id_matches(id, &entry->id) ? id : NULL;
}

bool listed_ids_can_be_checked(const struct recording *recording)
{
	return recording->features[FEATURE_BUILD_ID].size &&
	       recorded_host_named(recording->hostname) == HOST_THIS;
}
