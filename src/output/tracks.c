#include "output/tracks.h"

#include <stdlib.h>

#include "base/hash_index.h"
#include "base/pages.h"
#include "base/parallel_sort.h"

#define TALLIES_PER_TASK 16384

struct builder {
	struct tracks *tracks;
	const struct profile *profile;
	const uint32_t *node_of_entry;
	uint32_t *track_of_entry;
	struct hash_index entries; // By address.
};

static int compare_tracks(const void *a, const void *b)
{
	const struct track *left = a, *right = b;
	return COMPARE(left->event, right->event) ?: strcmp(left->host, right->host) ?:
	       COMPARE(left->pid, right->pid) ?: COMPARE(left->tid, right->tid) ?:
	       strcmp(left->comm, right->comm);
}

static gboolean tracks_equal(const void *a, const void *b)
{
	return compare_tracks(a, b) == 0;
}

static guint hash_track(const void *key)
{
	const struct track *track = key;
	return hash_u64((uint64_t)track->event << 32 | (uint32_t)track->tid) ^
	       g_str_hash(track->comm) ^ g_str_hash(track->host);
}

static struct track track_of(const struct profile *profile, const struct profile_entry *entry)
{
	return (struct track){
		.event = entry->labels.event,
		.pid = entry->labels.pid,
		.tid = entry->labels.tid,
		.host = profile->details[entry->labels.detail].host,
		.comm = profile->texts[entry->labels.comm] ?: "",
	};
}

static void list_tracks(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	g_autoptr(GHashTable) found = g_hash_table_new_full(hash_track, tracks_equal, g_free, NULL);
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct profile_entry *entry = profile->entries[i];
		struct track key = track_of(profile, entry);
		struct track *track = g_hash_table_lookup(found, &key);
		if (!track)
			g_hash_table_add(found, track = g_memdup2(&key, sizeof(key)));
		track->samples += entry->samples;
		track->period += entry->period;
	}
	struct tracks *tracks = builder->tracks;
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, found);
	for (void *track; g_hash_table_iter_next(&iterator, &track, NULL);)
		*VECTOR_PUSH(&tracks->list) = *(struct track *)track;
	if (tracks->list.count)
		qsort(tracks->list.items, tracks->list.count, sizeof(struct track), compare_tracks);
}

static size_t task_count(size_t count)
{
	return (count + TALLIES_PER_TASK - 1) / TALLIES_PER_TASK;
}

static void place_entries(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct builder *builder = context;
	const struct track *list = builder->tracks->list.items;
	size_t end = MIN(builder->profile->entry_count, (task + 1) * TALLIES_PER_TASK);
	for (size_t i = task * TALLIES_PER_TASK; i < end; i++) {
		struct track key = track_of(builder->profile, builder->profile->entries[i]);
		const struct track *track = bsearch(&key, list, builder->tracks->list.count,
						    sizeof(key), compare_tracks);
		builder->track_of_entry[i] = (uint32_t)(track - list);
	}
}

static void choose_slots(struct tracks *tracks, const struct profile *profile, uint64_t most_slots)
{
	uint64_t first = UINT64_MAX, last = 0;
	for (size_t i = 0; i < profile->moment_count; i++) {
		first = MIN(first, profile->moments[i].time);
		last = MAX(last, profile->moments[i].time);
	}
	tracks->start = MIN(first, last);
	tracks->span = last - tracks->start;
	// 1, 2, 5, 10, 20...
	tracks->slot_size = 1;
	for (unsigned step = 0; tracks->span / tracks->slot_size >= most_slots; step++)
		tracks->slot_size =
			step % 3 == 1 ? tracks->slot_size / 2 * 5 : tracks->slot_size * 2;
}

struct entry_key {
	struct profile_entry *const *entries;
	const struct profile_entry *wanted;
};

static bool is_entry(const void *context, uint32_t item)
{
	const struct entry_key *key = context;
	return key->entries[item] == key->wanted;
}

static void tally_moments(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct builder *builder = context;
	struct tracks *tracks = builder->tracks;
	size_t end = MIN(tracks->tally_count, (task + 1) * TALLIES_PER_TASK);
	for (size_t i = task * TALLIES_PER_TASK; i < end; i++) {
		const struct profile_moment *moment = &builder->profile->moments[i];
		struct entry_key key = { builder->profile->entries, moment->entry };
		uint32_t entry = hash_index_find(&builder->entries, hash_u64((uintptr_t)key.wanted),
						 is_entry, &key);
		tracks->tallies[i] = (struct tally){
			.track = builder->track_of_entry[entry],
			.node = builder->node_of_entry[entry],
			.time = (moment->time - tracks->start) / tracks->slot_size,
			.samples = 1,
			.period = moment->period,
		};
	}
}

static void tally_samples(struct pool *pool, struct builder *builder)
{
	const struct profile *profile = builder->profile;
	struct tracks *tracks = builder->tracks;
	tracks->tally_count = profile->moment_count ?: profile->entry_count;
	tracks->tallies = pages_alloc(tracks->tally_count * sizeof(struct tally));
	if (!profile->moment_count) {
		for (size_t i = 0; i < profile->entry_count; i++)
			tracks->tallies[i] = (struct tally){
				.track = builder->track_of_entry[i],
				.node = builder->node_of_entry[i],
				.samples = profile->entries[i]->samples,
				.period = profile->entries[i]->period,
			};
		return;
	}
	hash_index_init(&builder->entries, profile->entry_count);
	for (size_t i = 0; i < profile->entry_count; i++)
		hash_index_add(&builder->entries, hash_u64((uintptr_t)profile->entries[i]));
	pool_for(pool, task_count(tracks->tally_count), tally_moments, builder);
	hash_index_deinit(&builder->entries);
}

static int compare_tallies(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	const struct tally *left = a, *right = b;
	return COMPARE(left->track, right->track) ?: COMPARE(left->time, right->time) ?:
	       COMPARE(left->node, right->node);
}

static void join_tallies(struct pool *pool, struct tracks *tracks)
{
	struct tally *tallies = tracks->tallies;
	parallel_sort(pool, tallies, tracks->tally_count, sizeof(*tallies), compare_tallies, NULL);
	size_t count = 0;
	for (size_t i = 0; i < tracks->tally_count; i++) {
		if (count && compare_tallies(&tallies[count - 1], &tallies[i], NULL) == 0) {
			tallies[count - 1].samples += tallies[i].samples;
			tallies[count - 1].period += tallies[i].period;
		} else {
			tallies[count++] = tallies[i];
		}
	}
	tracks->tally_count = count;
}

struct tracks *tracks_create(struct pool *pool, const struct profile *profile,
			     const uint32_t *node_of_entry, uint64_t most_slots)
{
	g_autofree uint32_t *track_of_entry = g_new(uint32_t, profile->entry_count);
	struct builder builder = {
		.tracks = g_new0(struct tracks, 1),
		.profile = profile,
		.node_of_entry = node_of_entry,
		.track_of_entry = track_of_entry,
	};
	list_tracks(&builder);
	pool_for(pool, task_count(profile->entry_count), place_entries, &builder);
	choose_slots(builder.tracks, profile, most_slots);
	tally_samples(pool, &builder);
	join_tallies(pool, builder.tracks);
	return builder.tracks;
}

void tracks_destroy(struct tracks *tracks)
{
	g_free(tracks->list.items);
	g_free(tracks->tallies);
	g_free(tracks);
}

static int compare_heaviest_first(const void *a, const void *b, void *context)
{
	const struct track *list = context;
	uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
	return COMPARE(list[left].event, list[right].event) ?:
	       COMPARE(!list[left].comm, !list[right].comm) ?:
	       COMPARE(list[right].period, list[left].period) ?: COMPARE(left, right);
}

// Returns the new track of each old one.
static uint32_t *drop_light_tracks(struct pool *pool, struct tracks *tracks, size_t most)
{
	size_t count = tracks->list.count;
	g_autofree struct track *old = TAKE(tracks->list.items);
	g_autofree uint32_t *order = g_new(uint32_t, count);
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	parallel_sort(pool, order, count, sizeof(*order), compare_heaviest_first, old);

	uint32_t *moves = g_new(uint32_t, count);
	tracks->list.count = tracks->list.capacity = 0;
	for (size_t i = 0, rank = 0; i < count; i++) {
		const struct track *track = &old[order[i]];
		rank = i && track->event == old[order[i - 1]].event ? rank + 1 : 0;
		if (rank < most) {
			*VECTOR_PUSH(&tracks->list) = *track;
		} else {
			if (rank == most)
				*VECTOR_PUSH(&tracks->list) =
					(struct track){ track->event, .host = "" };
			tracks->list.items[tracks->list.count - 1].samples += track->samples;
			tracks->list.items[tracks->list.count - 1].period += track->period;
		}
		moves[order[i]] = (uint32_t)tracks->list.count - 1;
	}
	return moves;
}

void tracks_coarsen(struct pool *pool, struct tracks *tracks, const struct coarsening *how)
{
	g_autofree uint32_t *track_moves = drop_light_tracks(pool, tracks, how->most_tracks);
	tracks->slot_size *= how->slots_per_slot;
	for (size_t i = 0; i < tracks->tally_count; i++) {
		struct tally *tally = &tracks->tallies[i];
		tally->track = track_moves[tally->track];
		tally->node = how->node_moves ? how->node_moves[tally->node] : tally->node;
		tally->time /= how->slots_per_slot;
	}
	join_tallies(pool, tracks);
}
