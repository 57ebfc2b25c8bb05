#include "output/tracks.h"

#include "base/hash_index.h"
#include "base/pages.h"
#include "base/parallel_sort.h"

#define ITEMS_PER_TASK 16384

// A track as one task has found it, by the indexes in its labels: other drafts may be equal.
struct draft {
	struct track track;
	const struct profile_labels *labels;
	uint32_t number; // Of its track.
};

typedef VECTOR(struct draft) draft_list;

struct builder {
	struct tracks *tracks;
	const struct profile *profile;
	const uint32_t *node_of_entry;
	draft_list *drafts;	   // By task.
	uint32_t *track_of_entry;  // Until place_entries(), the draft.
	struct hash_index entries; // By address.
};

struct draft_key {
	const draft_list *drafts;
	const struct profile_labels *labels;
};

static bool is_draft(const void *context, uint32_t item)
{
	const struct draft_key *key = context;
	const struct profile_labels *a = key->labels, *b = key->drafts->items[item].labels;
	return a->tid == b->tid && a->comm == b->comm && a->event == b->event && a->pid == b->pid &&
	       a->detail == b->detail;
}

static struct draft draft_of(const struct profile *profile, const struct profile_labels *labels)
{
	const struct track track = {
		.event = labels->event,
		.pid = labels->pid,
		.tid = labels->tid,
		.host = profile->details[labels->detail].host,
		.comm = profile->texts[labels->comm] ?: "",
	};
	return (struct draft){ track, .labels = labels };
}

static void draft_tracks(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct builder *builder = context;
	draft_list drafts = { 0 };
	struct hash_index index;
	hash_index_init(&index, 0);
	FOR_EACH_IN_TASK (i, task, ITEMS_PER_TASK, builder->profile->entry_count) {
		const struct profile_entry *entry = builder->profile->entries[i];
		struct draft_key key = { &drafts, &entry->labels };
		uint32_t hash =
			hash_u64((uint64_t)key.labels->comm << 32 | (uint32_t)key.labels->tid) +
			key.labels->detail;
		uint32_t item = hash_index_find(&index, hash, is_draft, &key);
		if (item == HASH_INDEX_ABSENT) {
			item = hash_index_add(&index, hash);
			*VECTOR_PUSH(&drafts) = draft_of(builder->profile, key.labels);
		}
		drafts.items[item].track.period += entry->period;
		builder->track_of_entry[i] = item;
	}
	hash_index_deinit(&index);
	builder->drafts[task] = drafts;
}

static int compare_drafts(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	const struct track *left = &(*(struct draft *const *)a)->track;
	const struct track *right = &(*(struct draft *const *)b)->track;
	return COMPARE(left->event, right->event) ?: strcmp(left->host, right->host) ?:
	       COMPARE(left->pid, right->pid) ?: COMPARE(left->tid, right->tid) ?:
	       strcmp(left->comm, right->comm);
}

static void place_entries(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct builder *builder = context;
	FOR_EACH_IN_TASK (i, task, ITEMS_PER_TASK, builder->profile->entry_count)
		builder->track_of_entry[i] =
			builder->drafts[task].items[builder->track_of_entry[i]].number;
	g_free(builder->drafts[task].items);
}

static void list_tracks(struct pool *pool, struct builder *builder)
{
	size_t tasks = pool_task_count(builder->profile->entry_count, ITEMS_PER_TASK);
	builder->drafts = g_new(draft_list, tasks);
	pool_for(pool, tasks, draft_tracks, builder);
	VECTOR(struct draft *) all = { 0 };
	for (size_t task = 0; task < tasks; task++) {
		for (size_t i = 0; i < builder->drafts[task].count; i++)
			*VECTOR_PUSH(&all) = &builder->drafts[task].items[i];
	}
	parallel_sort(pool, all.items, all.count, sizeof(*all.items), compare_drafts, NULL);
	struct tracks *tracks = builder->tracks;
	for (size_t i = 0; i < all.count; i++) {
		if (!i || compare_drafts(&all.items[i - 1], &all.items[i], NULL))
			*VECTOR_PUSH(&tracks->list) = all.items[i]->track;
		else
			tracks->list.items[tracks->list.count - 1].period +=
				all.items[i]->track.period;
		all.items[i]->number = (uint32_t)tracks->list.count - 1;
	}
	pool_for(pool, tasks, place_entries, builder);
	g_free(all.items);
	g_free(builder->drafts);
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
	FOR_EACH_IN_TASK (i, task, ITEMS_PER_TASK, tracks->tally_count) {
		const struct profile_moment *moment = &builder->profile->moments[i];
		struct entry_key key = { builder->profile->entries, moment->entry };
		uint32_t entry = hash_index_find(&builder->entries, hash_u64((uintptr_t)key.wanted),
						 is_entry, &key);
		tracks->tallies[i] = (struct track_tally){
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
	tracks->tallies = pages_alloc(tracks->tally_count * sizeof(struct track_tally));
	if (!profile->moment_count) {
		for (size_t i = 0; i < profile->entry_count; i++)
			tracks->tallies[i] = (struct track_tally){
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
	pool_for(pool, pool_task_count(tracks->tally_count, ITEMS_PER_TASK), tally_moments,
		 builder);
	hash_index_deinit(&builder->entries);
}

static int compare_tallies(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	const struct track_tally *left = a, *right = b;
	return COMPARE(left->track, right->track) ?: COMPARE(left->time, right->time) ?:
	       COMPARE(left->node, right->node);
}

static void join_tallies(struct pool *pool, struct tracks *tracks)
{
	struct track_tally *tallies = tracks->tallies;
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
	list_tracks(pool, &builder);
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
		struct track_tally *tally = &tracks->tallies[i];
		tally->track = track_moves[tally->track];
		tally->node = how->node_moves ? how->node_moves[tally->node] : tally->node;
		tally->time /= how->slots_per_slot;
	}
	join_tallies(pool, tracks);
}
