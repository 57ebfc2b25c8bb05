#include "unwind/stitch/sightings.h"

#include "base/pages.h"

struct sightings *sightings_create(void)
{
	struct sightings *sightings = pages_alloc_zeroed(sizeof(*sightings));
	hash_index_init(&sightings->index, 1024);
	return sightings;
}

void sightings_destroy(struct sightings *sightings)
{
	hash_index_deinit(&sightings->index);
	g_free(sightings->all.items);
	arena_deinit(&sightings->arena);
	g_free(sightings);
}

struct sighting_key {
	struct sighting *const *all;
	const struct sighting *wanted;
};

static bool sighting_matches(const void *data, uint32_t item)
{
	const struct sighting_key *key = data;
	const struct sighting *known = key->all[item];
	return known->caller == key->wanted->caller && known->is_whole == key->wanted->is_whole &&
	       known->is_interrupted == key->wanted->is_interrupted &&
	       placed_frames_equal(&known->frame, &key->wanted->frame);
}

static struct sighting *intern(struct sightings *sightings, const struct sighting *wanted)
{
	uint32_t hash = placed_frame_hash(&wanted->frame) ^ hash_u64((uintptr_t)wanted->caller);
	struct sighting_key key = { sightings->all.items, wanted };
	uint32_t item = hash_index_find(&sightings->index, hash, sighting_matches, &key);
	if (item != HASH_INDEX_ABSENT)
		return sightings->all.items[item];
	hash_index_add(&sightings->index, hash);
	struct sighting *added = arena_copy(&sightings->arena, wanted, sizeof(*wanted));
	*VECTOR_PUSH(&sightings->all) = added;
	return added;
}

void sightings_add(struct sightings *sightings, const struct origin *origin,
		   const struct stack *stack)
{
	struct sighting *caller = NULL;
	for (uint32_t i = stack->depth; stack->stack_pointers && i-- > stack->recorded_depth;) {
		struct sighting seen = {
			.frame = { stack->sites[i], stack->addresses[i], stack->stack_pointers[i],
				   origin->pid, origin->tid },
			.caller = caller,
			.is_interrupted = stack->is_interrupted[i],
			.is_whole = stack->end == STACK_COMPLETE,
		};
		caller = intern(sightings, &seen);
		caller->samples += caller->samples < UINT32_MAX;
	}
}
