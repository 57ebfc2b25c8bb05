#include "profile/rows/stand_ins.h"

#include "base/containers/hash_index.h"
#include "base/vector.h"
#include "profile/rows/classes.h"

#define LOCATIONS_PER_TASK 4096

// Each task writes the items of its own locations.
struct casting {
	const struct profile *profile;
	uint32_t *hashes, *stand_ins;
};

static void hash_functions(void *context, size_t task, G_GNUC_UNUSED unsigned worker)
{
	const struct casting *casting = context;
	FOR_EACH_IN_TASK (at, task, LOCATIONS_PER_TASK, casting->profile->location_count) {
		const struct profile_location *location = &casting->profile->locations[at];
		uint32_t hash = 0;
		for (uint32_t i = 0; location->module && i < location->frame_count; i++)
			hash = hash_u64((uint64_t)hash + location->frames[i].function + 1);
		casting->hashes[at] = hash;
	}
}

struct probe {
	const struct profile_location *locations, *wanted;
	const uint32_t *known;
};

static bool has_same_functions(const void *key, uint32_t item)
{
	const struct probe *probe = key;
	const struct profile_location *a = &probe->locations[probe->known[item]],
				      *b = probe->wanted;
	bool is_same = a->frame_count == b->frame_count;
	for (uint32_t i = 0; is_same && i < a->frame_count; i++)
		is_same = a->frames[i].function == b->frames[i].function;
	return is_same;
}

static void cast_partition(void *context, size_t partition, G_GNUC_UNUSED unsigned worker)
{
	const struct casting *casting = context;
	const struct profile_location *locations = casting->profile->locations;
	VECTOR(uint32_t) known = { 0 };
	struct hash_index index;
	hash_index_init(&index, 0);
	for (uint32_t at = 0; at < casting->profile->location_count; at++) {
		uint32_t hash = casting->hashes[at];
		if (partition_of(hash) != partition || !locations[at].module)
			continue;
		uint32_t found =
			hash_index_find(&index, hash, has_same_functions,
					&(struct probe){ locations, &locations[at], known.items });
		if (found < known.count) {
			casting->stand_ins[at] = known.items[found];
		} else {
			hash_index_add(&index, hash);
			*VECTOR_PUSH(&known) = at;
		}
	}
	hash_index_deinit(&index);
	g_free(known.items);
}

uint32_t *stand_ins_create(struct pool *pool, const struct profile *profile, bool by_function)
{
	uint32_t count = profile->location_count, *stand_ins = g_new(uint32_t, count);
	for (uint32_t at = 0; at < count; at++)
		stand_ins[at] = at;
	if (!by_function)
		return stand_ins;
	g_autofree uint32_t *hashes = g_new(uint32_t, count);
	struct casting casting = { profile, hashes, stand_ins };
	pool_for(pool, pool_task_count(count, LOCATIONS_PER_TASK), hash_functions, &casting);
	pool_for(pool, PARTITIONS, cast_partition, &casting);
	return stand_ins;
}
