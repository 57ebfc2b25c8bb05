#include "unwind/stitch/seen_frames.h"

#include "base/pages.h"

struct seen_frames *seen_frames_create(void)
{
	struct seen_frames *seen_frames = pages_alloc_zeroed(sizeof(*seen_frames));
	hash_index_init(&seen_frames->index, 1024);
	return seen_frames;
}

void seen_frames_destroy(struct seen_frames *seen_frames)
{
	hash_index_deinit(&seen_frames->index);
	g_free(seen_frames->all.items);
	arena_deinit(&seen_frames->arena);
	g_free(seen_frames);
}

struct seen_frame_key {
	struct seen_frame *const *all;
	const struct seen_frame *wanted;
};

static bool seen_frame_matches(const void *data, uint32_t item)
{
	const struct seen_frame_key *key = data;
	const struct seen_frame *known = key->all[item];
	return known->caller == key->wanted->caller && known->is_whole == key->wanted->is_whole &&
	       known->is_interrupted == key->wanted->is_interrupted &&
	       placed_frames_equal(&known->frame, &key->wanted->frame);
}

static struct seen_frame *intern(struct seen_frames *seen_frames, const struct seen_frame *wanted)
{
	uint32_t hash = placed_frame_hash(&wanted->frame) ^ hash_u64((uintptr_t)wanted->caller);
	struct seen_frame_key key = { seen_frames->all.items, wanted };
	uint32_t item = hash_index_find(&seen_frames->index, hash, seen_frame_matches, &key);
	if (item != HASH_INDEX_ABSENT)
		return seen_frames->all.items[item];
	hash_index_add(&seen_frames->index, hash);
	struct seen_frame *added = arena_copy(&seen_frames->arena, wanted, sizeof(*wanted));
	*VECTOR_PUSH(&seen_frames->all) = added;
	return added;
}

void seen_frames_add(struct seen_frames *seen_frames, const struct origin *origin,
		     const struct stack *stack)
{
	struct seen_frame *caller = NULL;
	for (uint32_t i = stack->depth; stack->stack_pointers && i-- > stack->recorded_depth;) {
		struct seen_frame seen = {
			.frame = { stack->sites[i], stack->addresses[i], stack->stack_pointers[i],
				   origin->pid, origin->tid },
			.caller = caller,
			.is_interrupted = stack->is_interrupted[i],
			.is_whole = stack->end == STACK_COMPLETE,
		};
		caller = intern(seen_frames, &seen);
		caller->samples += caller->samples < UINT32_MAX;
	}
}
