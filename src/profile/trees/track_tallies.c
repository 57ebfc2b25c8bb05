#include "profile/trees/track_tallies.h"

#include <pthread.h>

#include "base/code/thread_state.h"
#include "base/containers/hash_index.h"
#include "base/threads/parallel_sort.h"

#define BLOCKS_PER_TASK 4
#define TASKS_PER_ROUND 128
#define LEAST_TALLIES_TO_JOIN (1 << 19)
// A list is made in stretches, each of which takes a pass over all moments.
#define MOST_STRETCHES 8
#define LEAST_BLOCKS_PER_STRETCH 512

struct pass {
	struct tracks *tracks;
	// Only tallies from `from` on and before `to` count. Either may be NULL.
	const struct track_tally *from, *to;
	size_t first_block, end_block; // Of the round.
	pthread_mutex_t lock;	       // Guards the tallies of `tracks` during a round.
};

static int compare_tallies(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	const struct track_tally *left = a, *right = b;
	return COMPARE(left->track, right->track) ?: COMPARE(left->time, right->time) ?:
	       COMPARE(left->node, right->node) ?: COMPARE((int)left->state, (int)right->state);
}

static void add_weight(struct track_tally *sum, const struct track_tally *tally)
{
	sum->samples += tally->samples;
	sum->period += tally->period;
}

void tracks_join_tallies(struct pool *pool, struct tracks *tracks)
{
	struct track_tally *tallies = tracks->tallies.items;
	parallel_sort(pool, tallies, tracks->tallies.count, sizeof(*tallies), compare_tallies,
		      NULL);
	size_t count = 0;
	for (size_t i = 0; i < tracks->tallies.count; i++) {
		if (count && compare_tallies(&tallies[count - 1], &tallies[i], NULL) == 0)
			add_weight(&tallies[count - 1], &tallies[i]);
		else
			tallies[count++] = tallies[i];
	}
	tracks->tallies.count = count;
}

static uint8_t state_of(const struct tracks *tracks, size_t entry)
{
	return tracks->state_of_entry ? tracks->state_of_entry[entry] : STATE_RUNNING;
}

static struct track_tally tally_of(const struct tracks *tracks, const struct moment *moment)
{
	return (struct track_tally){
		.track = tracks->track_of_entry[moment->number],
		.node = tracks->node_of_entry[moment->number],
		.time = (moment->time - tracks->start) / tracks->slot_size,
		.samples = 1,
		.state = state_of(tracks, moment->number),
		.period = moment->period,
	};
}

// One task's sums. Its samples are close in time, so many are equal where slots are long.
struct tally_set {
	struct hash_index index;
	VECTOR(struct track_tally) sums;
	struct track_tally wanted;
};

static bool is_wanted(const void *context, uint32_t item)
{
	const struct tally_set *set = context;
	return compare_tallies(&set->sums.items[item], &set->wanted, NULL) == 0;
}

static void add_to_set(struct tally_set *set, struct track_tally tally)
{
	set->wanted = tally;
	uint32_t hash = hash_u64(((uint64_t)hash_u64(tally.time) + tally.track) << 32 | tally.node);
	uint32_t item = hash_index_find(&set->index, hash, is_wanted, set);
	if (item != HASH_INDEX_ABSENT) {
		add_weight(&set->sums.items[item], &tally);
		return;
	}
	hash_index_add(&set->index, hash);
	*VECTOR_PUSH(&set->sums) = tally;
}

// It counts as a sample in its first slot.
static void spread(const struct tracks *tracks, const struct moment *stretch, struct tally_set *set)
{
	struct track_tally tally = tally_of(tracks, stretch);
	uint64_t room = tracks->slot_size - (stretch->time - tracks->start) % tracks->slot_size;
	for (uint64_t left = stretch->period; left; left -= tally.period) {
		tally.period = MIN(left, room);
		add_to_set(set, tally);
		tally.time++;
		tally.samples = 0;
		room = tracks->slot_size;
	}
}

static void tally_block(const struct pass *pass, size_t block, struct tally_set *set)
{
	struct moment moments[MOMENTS_PER_BLOCK];
	size_t count = moment_reader_read(&pass->tracks->moments, block, moments);
	for (size_t i = 0; i < count; i++) {
		struct track_tally tally = tally_of(pass->tracks, &moments[i]);
		if (pass->tracks->spreads)
			spread(pass->tracks, &moments[i], set);
		else if ((!pass->from || compare_tallies(&tally, pass->from, NULL) >= 0) &&
			 (!pass->to || compare_tallies(&tally, pass->to, NULL) < 0))
			add_to_set(set, tally);
	}
}

static void tally_blocks(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct pass *pass = context;
	size_t most = (size_t)BLOCKS_PER_TASK * MOMENTS_PER_BLOCK;
	struct tally_set set = { 0 };
	VECTOR_RESERVE(&set.sums, most);
	hash_index_init(&set.index, most);
	FOR_EACH_IN_TASK (i, task, BLOCKS_PER_TASK, pass->end_block - pass->first_block)
		tally_block(pass, pass->first_block + i, &set);

	pthread_mutex_lock(&pass->lock);
	for (size_t i = 0; i < set.index.count; i++)
		*VECTOR_PUSH(&pass->tracks->tallies) = set.sums.items[i];
	pthread_mutex_unlock(&pass->lock);
	hash_index_deinit(&set.index);
	g_free(set.sums.items);
}

// Joins the tallies when there are `join_at`, and then whenever their number has doubled. False if
// there are more than `most`.
static bool run_pass(struct pool *pool, struct pass pass, size_t join_at, size_t most)
{
	struct tracks *tracks = pass.tracks;
	size_t blocks = tracks->moments.block_count;
	bool fits = true;
	tracks->tallies.count = 0;
	pthread_mutex_init(&pass.lock, NULL);
	for (; fits && pass.first_block < blocks; pass.first_block = pass.end_block) {
		pass.end_block =
			MIN(pass.first_block + (size_t)TASKS_PER_ROUND * BLOCKS_PER_TASK, blocks);
		pool_for(pool, pool_task_count(pass.end_block - pass.first_block, BLOCKS_PER_TASK),
			 tally_blocks, &pass);
		if (tracks->tallies.count <= join_at && pass.end_block < blocks)
			continue;
		tracks_join_tallies(pool, tracks);
		fits = tracks->tallies.count <= most;
		join_at = MAX(join_at, 2 * tracks->tallies.count);
	}
	pthread_mutex_destroy(&pass.lock);
	return fits;
}

static void tally_entries(struct pool *pool, struct tracks *tracks)
{
	const struct profile *profile = tracks->profile;
	tracks->tallies.count = 0;
	for (size_t i = 0; i < profile->entry_count; i++)
		*VECTOR_PUSH(&tracks->tallies) = (struct track_tally){
			.track = tracks->track_of_entry[i],
			.node = tracks->node_of_entry[i],
			.samples = profile->entries[i]->samples,
			.state = state_of(tracks, i),
			.period = profile->entries[i]->period,
		};
	tracks_join_tallies(pool, tracks);
	tracks->is_tallied = true;
}

void tracks_tally(struct pool *pool, struct tracks *tracks, size_t most)
{
	if (!tracks->moments.block_count) {
		tally_entries(pool, tracks);
		return;
	}
	tracks->is_tallied =
		run_pass(pool, (struct pass){ .tracks = tracks }, LEAST_TALLIES_TO_JOIN, most);
	if (!tracks->is_tallied)
		tracks->tallies.count = 0;
}

// One tally of each block, sorted, for g_free(): they show where stretches of equal size start.
static struct track_tally *draw_tallies(struct pool *pool, const struct tracks *tracks)
{
	size_t blocks = tracks->moments.block_count;
	struct track_tally *drawn = g_new0(struct track_tally, blocks);
	for (size_t block = 0; block < blocks; block++) {
		struct moment moments[MOMENTS_PER_BLOCK];
		size_t count = moment_reader_read(&tracks->moments, block, moments);
		if (count)
			drawn[block] = tally_of(tracks, &moments[hash_u64(block) % count]);
	}
	parallel_sort(pool, drawn, blocks, sizeof(*drawn), compare_tallies, NULL);
	return drawn;
}

struct moment_log *tracks_list_tallies(struct pool *pool, struct tracks *tracks, size_t *counts)
{
	size_t blocks = tracks->moments.block_count;
	size_t step = MAX(pool_task_count(blocks, MOST_STRETCHES), LEAST_BLOCKS_PER_STRETCH);
	g_autofree struct track_tally *drawn = blocks > step ? draw_tallies(pool, tracks) : NULL;
	struct moment_log *log = moment_log_create();
	struct moment_writer *writer = moment_writer_create(log);
	for (size_t at = 0; at < blocks; at += step) {
		struct pass pass = { tracks, .from = at ? &drawn[at] : NULL,
				     .to = at + step < blocks ? &drawn[at + step] : NULL };
		run_pass(pool, pass, 2 * step * MOMENTS_PER_BLOCK, SIZE_MAX);
		for (size_t i = 0; i < tracks->tallies.count; i++) {
			const struct track_tally *tally = &tracks->tallies.items[i];
			moment_writer_add(
				writer, (struct moment){ tally->time, tally->period, tally->node });
			counts[tally->track]++;
		}
	}
	moment_writer_finish(writer, 0);
	return log;
}
