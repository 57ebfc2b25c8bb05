#include "profile/trees/tracks.h"

#include "base/containers/hash_index.h"
#include "base/run/time_ranges.h"
#include "base/threads/parallel_sort.h"
#include "profile/trees/track_tallies.h"
#include "profile/waits/waiting_code.h"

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
	draft_list *drafts;	  // By task.
	uint32_t *track_of_entry; // Until place_entries(), the draft.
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
	       a->set == b->set;
}

static struct draft draft_of(const struct profile *profile, const struct profile_labels *labels)
{
	const struct track track = {
		.event = labels->event,
		.pid = labels->pid,
		.tid = labels->tid,
		.host = profile_host(profile, labels->set),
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
			key.labels->set;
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

struct time_search {
	bool spreads;
	const struct moment_reader *moments;
	struct time_range *ranges; // By block.
};

static void find_times(void *context, size_t block, unsigned worker G_GNUC_UNUSED)
{
	const struct time_search *search = context;
	struct moment moments[MOMENTS_PER_BLOCK];
	struct time_range range = { UINT64_MAX, 0 };
	for (size_t i = moment_reader_read(search->moments, block, moments); i--;) {
		range.first = MIN(range.first, moments[i].time);
		uint64_t rest = search->spreads ? moments[i].period - 1 : 0;
		range.last = MAX(range.last, moments[i].time + rest);
	}
	search->ranges[block] = range;
}

static void choose_slots(struct pool *pool, struct tracks *tracks, uint64_t most_slots)
{
	size_t blocks = tracks->moments.block_count;
	g_autofree struct time_range *ranges = g_new(struct time_range, blocks);
	pool_for(pool, blocks, find_times,
		 &(struct time_search){ tracks->spreads, &tracks->moments, ranges });
	uint64_t first = UINT64_MAX, last = 0;
	for (size_t i = 0; i < blocks; i++) {
		first = MIN(first, ranges[i].first);
		last = MAX(last, ranges[i].last);
	}
	tracks->start = MIN(first, last);
	tracks->span = last - tracks->start;
	// 1, 2, 5, 10, 20...
	tracks->slot_size = 1;
	for (unsigned step = 0; tracks->span / tracks->slot_size >= most_slots; step++)
		tracks->slot_size =
			step % 3 == 1 ? tracks->slot_size / 2 * 5 : tracks->slot_size * 2;
}

static void find_states(struct tracks *tracks)
{
	const struct profile *profile = tracks->profile;
	tracks->state_of_entry = g_malloc(profile->entry_count + 1);
	for (size_t i = 0; i < profile->entry_count; i++)
		tracks->state_of_entry[i] = (uint8_t)profile_state(profile, profile->entries[i]);
}

struct tracks *tracks_create(struct pool *pool, const struct profile *profile,
			     const uint32_t *node_of_entry, uint64_t most_slots)
{
	struct tracks *tracks = g_new(struct tracks, 1);
	*tracks = (struct tracks){
		.profile = profile,
		.moments = moment_reader_create(pool, profile),
		.track_of_entry = g_new(uint32_t, profile->entry_count),
		.node_of_entry = g_memdup2(node_of_entry, profile->entry_count * sizeof(uint32_t)),
	};
	list_tracks(pool,
		    &(struct builder){ tracks, profile, .track_of_entry = tracks->track_of_entry });
	if (profile_has(profile, DIMENSION(STATE)))
		find_states(tracks);
	tracks->spreads = tracks->state_of_entry && most_slots != UINT64_MAX;
	choose_slots(pool, tracks, most_slots);
	return tracks;
}

void tracks_destroy(struct tracks *tracks)
{
	g_free(tracks->list.items);
	g_free(tracks->tallies.items);
	moment_reader_deinit(&tracks->moments);
	g_free(tracks->track_of_entry);
	g_free(tracks->node_of_entry);
	g_free(tracks->state_of_entry);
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
	for (size_t i = 0; i < tracks->profile->entry_count; i++) {
		tracks->track_of_entry[i] = track_moves[tracks->track_of_entry[i]];
		if (how->node_moves)
			tracks->node_of_entry[i] = how->node_moves[tracks->node_of_entry[i]];
	}
	for (size_t i = 0; i < tracks->tallies.count; i++) {
		struct track_tally *tally = &tracks->tallies.items[i];
		tally->track = track_moves[tally->track];
		tally->node = how->node_moves ? how->node_moves[tally->node] : tally->node;
		tally->time /= how->slots_per_slot;
	}
	tracks_join_tallies(pool, tracks);
}
