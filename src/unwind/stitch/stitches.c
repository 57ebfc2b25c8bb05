#include "unwind/stitch/stitches.h"

// Few witnesses may agree by chance. Then only the next frame is taken from them, and what lies
// beyond that is asked of its own, more numerous, witnesses.
#define WITNESSES_FOR_WHOLE_PATH 16

// What all the samples through one frame say of its callers.
struct testimony {
	const struct seen_frame *longest;
	uint64_t witnesses;
	enum agreement {
		AGREE_ON_NOTHING,
		AGREE_ON_CALLER,
		AGREE_ON_PATH,
	} agreement;
};

// Frames are shared out by their hash.
struct partition {
	struct hash_index index;
	VECTOR(struct testimony) testimonies;
};

struct stitches {
	struct seen_frames **seen_frames;
	size_t seen_frames_count;
	struct partition *partitions;
	size_t partition_count;
};

struct frame_key {
	const struct testimony *testimonies;
	const struct placed_frame *frame;
};

static bool testimony_matches(const void *data, uint32_t item)
{
	const struct frame_key *key = data;
	return placed_frames_equal(&key->testimonies[item].longest->frame, key->frame);
}

static size_t partition_of(const struct stitches *stitches, const struct placed_frame *frame)
{
	return placed_frame_hash(frame) * (uint64_t)stitches->partition_count >> 32;
}

static struct testimony *testimony_on(const struct partition *partition,
				      const struct placed_frame *frame)
{
	struct frame_key key = { partition->testimonies.items, frame };
	uint32_t item = hash_index_find(&partition->index, placed_frame_hash(frame),
					testimony_matches, &key);
	return item == HASH_INDEX_ABSENT ? NULL : &partition->testimonies.items[item];
}

static bool is_same_frame(const struct seen_frame *a, const struct seen_frame *b)
{
	return placed_frames_equal(&a->frame, &b->frame) && a->is_interrupted == b->is_interrupted;
}

static void hear(struct testimony *testimony, const struct seen_frame *witness)
{
	testimony->witnesses += witness->samples;
	const struct seen_frame *known = testimony->longest->caller, *heard = witness->caller;
	if (!known != !heard || (known && !is_same_frame(known, heard)))
		testimony->agreement = AGREE_ON_NOTHING;
	if (testimony->agreement != AGREE_ON_PATH)
		return;
	for (; known && heard && is_same_frame(known, heard); heard = heard->caller)
		known = known->caller;
	// A path that is merely cut sooner contradicts nothing.
	bool known_stops = known || testimony->longest->is_whole;
	bool heard_stops = heard || witness->is_whole;
	if (known_stops && heard_stops && (known || heard))
		testimony->agreement = AGREE_ON_CALLER;
	else if (!known_stops)
		testimony->longest = witness;
}

static void fill_partition(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	struct stitches *stitches = context;
	struct partition partition = { 0 };
	hash_index_init(&partition.index, 1024);
	for (size_t i = 0; i < stitches->seen_frames_count; i++) {
		const struct seen_frames *seen_frames = stitches->seen_frames[i];
		for (size_t at = 0; at < seen_frames->all.count; at++) {
			const struct seen_frame *witness = seen_frames->all.items[at];
			if ((!witness->caller && !witness->is_whole) ||
			    partition_of(stitches, &witness->frame) != index)
				continue;
			struct testimony *testimony = testimony_on(&partition, &witness->frame);
			if (!testimony) {
				hash_index_add(&partition.index,
					       placed_frame_hash(&witness->frame));
				testimony = VECTOR_PUSH(&partition.testimonies);
				*testimony = (struct testimony){ witness, 0, AGREE_ON_PATH };
			}
			hear(testimony, witness);
		}
	}
	stitches->partitions[index] = partition;
}

struct stitches *stitches_create(struct pool *pool, struct seen_frames **seen_frames, size_t count)
{
	// Each partition looks at every seen frame, so many would only add work.
	size_t partition_count = MIN(pool_size(pool), 8);
	struct stitches *stitches = g_new(struct stitches, 1);
	*stitches = (struct stitches){ seen_frames, count, g_new(struct partition, partition_count),
				       partition_count };
	pool_for(pool, partition_count, fill_partition, stitches);
	return stitches;
}

void stitches_destroy(struct stitches *stitches)
{
	for (size_t i = 0; i < stitches->partition_count; i++) {
		hash_index_deinit(&stitches->partitions[i].index);
		g_free(stitches->partitions[i].testimonies.items);
	}
	for (size_t i = 0; i < stitches->seen_frames_count; i++)
		seen_frames_destroy(stitches->seen_frames[i]);
	g_free(stitches->partitions);
	g_free(stitches->seen_frames);
	g_free(stitches);
}

static void borrow(struct frames *frames, uint32_t limit, const struct seen_frame *seen)
{
	if (frames->depth == limit)
		return;
	struct cached_site site = { .site = seen->frame.site, .id = seen->frame.site->id };
	frames->stack_pointers[frames->depth] = seen->frame.stack_pointer;
	frames_push(frames, seen->frame.address, &site, seen->is_interrupted);
}

bool stitches_complete(const struct stitches *stitches, const struct origin *origin, uint32_t limit,
		       struct frames *frames)
{
	struct frames longer = *frames;
	uint32_t last = frames->depth - 1;
	struct placed_frame frame = { frames->sites[last], frames->addresses[last],
				      frames->stack_pointers[last], origin->pid, origin->tid };
	// Signal frames can lead anywhere, even in a circle.
	for (unsigned hops = 0; hops < LARGEST_MAX_STACK; hops++) {
		const struct testimony *testimony =
			testimony_on(&stitches->partitions[partition_of(stitches, &frame)], &frame);
		bool trusts_path = testimony && testimony->witnesses >= WITNESSES_FOR_WHOLE_PATH;
		if (!testimony ||
		    testimony->agreement < (trusts_path ? AGREE_ON_PATH : AGREE_ON_CALLER))
			return false;
		const struct seen_frame *seen = testimony->longest;
		if (!seen->caller) {
			frames->depth = longer.depth;
			return true;
		}
		do {
			seen = seen->caller;
			borrow(&longer, limit, seen);
		} while (trusts_path && seen->caller);
		frame = seen->frame;
	}
	return false;
}
