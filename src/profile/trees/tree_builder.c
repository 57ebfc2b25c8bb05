#include "profile/trees/tree_builder.h"

#include <stdlib.h>

#include "base/pages.h"
#include "base/prefetch.h"

#define PREFETCH_DISTANCE 16

struct tree_builder *tree_builder_create(const struct call_forest *forest)
{
	struct tree_builder *builder = pages_alloc_zeroed(sizeof(*builder));
	*builder = (struct tree_builder){
		.forest = forest,
		.step = forest->options.order == ORDER_CALLER ? -1 : 1,
		.end_mark = forest->table->profile->location_count,
		.fork_mark = forest->table->profile->location_count + 1,
		.by_address.number_plus_one =
			g_new0(uint32_t, forest->table->profile->location_count + 1),
		.by_frame.number_plus_one = g_new0(uint32_t, forest->nodes.limit),
	};
	return builder;
}

void tree_builder_destroy(struct tree_builder *builder)
{
	void *arrays[] = {
		builder->room.items,
		builder->path_groups.items,
		builder->ready.items,
		builder->open_nodes.items,
		builder->children.items,
		builder->by_address.number_plus_one,
		builder->by_address.buckets.items,
		builder->by_frame.number_plus_one,
		builder->by_frame.buckets.items,
		builder,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_free(arrays[i]);
}

static inline void add_weight(struct weight *sum, struct weight weight)
{
	sum->samples += weight.samples;
	sum->period += weight.period;
}

static inline struct bucket *bucket_of(struct bucket_set *bucket_set, uint32_t key)
{
	return &bucket_set->buckets.items[bucket_set->number_plus_one[key] - 1];
}

static inline struct bucket *join_bucket(struct bucket_set *bucket_set, uint32_t key,
					 struct weight weight)
{
	if (!bucket_set->number_plus_one[key]) {
		*VECTOR_PUSH(&bucket_set->buckets) = (struct bucket){ .key = key };
		bucket_set->number_plus_one[key] = (uint32_t)bucket_set->buckets.count;
	}
	struct bucket *bucket = bucket_of(bucket_set, key);
	add_weight(&bucket->weight, weight);
	bucket->count++;
	return bucket;
}

static void forget_buckets(struct bucket_set *bucket_set)
{
	for (size_t i = 0; i < bucket_set->buckets.count; i++)
		bucket_set->number_plus_one[bucket_set->buckets.items[i].key] = 0;
	bucket_set->buckets.count = 0;
}

static inline void fill_window(const struct tree_builder *builder, struct path *path, uint32_t used)
{
	uint32_t count = MIN(path->left, WINDOW - used);
	uint32_t mark = path->entry_count > 1 ? builder->fork_mark : builder->end_mark;
	for (uint32_t i = 0; i < WINDOW - used; i++)
		path->window[used + i] = i < count ? path->next[(int)i * builder->step] : mark;
	path->left -= count;
	if (path->left)
		path->next += (int)count * builder->step;
}

// Takes the frames from number `first` on, in the builder's direction.
static inline void aim_path(const struct tree_builder *builder, struct path *path,
			    const uint32_t *frames, uint32_t count, uint32_t first)
{
	path->next = frames + first;
	path->left = (uint16_t)(!count ? 0 : builder->step > 0 ? count - first : first + 1);
}

static inline uint32_t first_of(const struct tree_builder *builder, uint32_t frame_count)
{
	return builder->step > 0 || !frame_count ? 0 : frame_count - 1;
}

static inline void follow_bundle(const struct tree_builder *builder, const struct bundle *bundle,
				 uint32_t frame, uint32_t used, struct path *ret)
{
	ret->weight = (struct weight){ bundle->samples, bundle->period };
	ret->entry_count = bundle->entry_count;
	ret->first_branch = bundle->first_branch;
	aim_path(builder, ret, bundle_frames(bundle), bundle->frame_count, frame);
	fill_window(builder, ret, used);
}

// The first branch takes the path's place, and the others go to the end of the path group.
static void follow_fork(const struct tree_builder *builder, struct path *path,
			struct path_group *path_group)
{
	const struct bundle *branch = &builder->forest->bundles->all[path->first_branch];
	for (uint32_t left = path->entry_count;; branch++) {
		follow_bundle(builder, branch, first_of(builder, branch->frame_count),
			      path_group->used, path);
		if (!(left -= branch->entry_count))
			return;
		path = builder->sides[path_group->side] + path_group->first + path_group->count++;
	}
}

// Brings the next address of each path into its window.
static void look_ahead(const struct tree_builder *builder, struct path_group *path_group)
{
	struct path *paths = builder->sides[path_group->side] + path_group->first;
	uint32_t count = path_group->count;
	if (path_group->used == WINDOW) {
		for (uint32_t i = 0; i < count; i++) {
			prefetch(paths[MIN(i + PREFETCH_DISTANCE, count - 1)].next);
			fill_window(builder, &paths[i], 0);
		}
		path_group->used = 0;
	}
	for (uint32_t i = 0; i < count && path_group->count < path_group->entry_count; i++) {
		prefetch(builder->forest->bundles->all +
			 paths[MIN(i + PREFETCH_DISTANCE, count - 1)].first_branch);
		if (paths[i].window[path_group->used] == builder->fork_mark)
			follow_fork(builder, &paths[i], path_group);
	}
}

// Moves a path group's paths on to their next addresses, as new ready path groups.
static void split(struct tree_builder *builder, struct path_group path_group)
{
	struct path *paths = builder->sides[path_group.side] + path_group.first;
	struct bucket_set *bucket_set = &builder->by_address;
	look_ahead(builder, &path_group);
	for (uint32_t i = 0; i < path_group.count; i++)
		join_bucket(bucket_set, paths[i].window[path_group.used], paths[i].weight)
			->entry_count += paths[i].entry_count;

	bool moves = bucket_set->buckets.count > 1;
	uint32_t next = path_group.first;
	for (size_t i = 0; i < bucket_set->buckets.count; i++) {
		struct bucket *bucket = &bucket_set->buckets.items[i];
		const uint32_t *slots = &builder->forest->nodes.first_slot[bucket->key];
		if (bucket->key != builder->end_mark)
			*VECTOR_PUSH(&builder->ready) = (struct path_group){
				bucket->weight,
				next,
				bucket->count,
				bucket->entry_count,
				.slot = builder->step > 0 ? slots[0] + 1 : slots[1] - 1,
				.frames_left = slots[1] - slots[0] - 1,
				.side = path_group.side ^ moves,
				.used = path_group.used + 1,
			};
		bucket->next = next;
		next += bucket->entry_count;
	}
	struct path *other = builder->sides[!path_group.side];
	for (uint32_t i = 0; moves && i < path_group.count; i++)
		other[bucket_of(bucket_set, paths[i].window[path_group.used])->next++] = paths[i];
	forget_buckets(bucket_set);
}

static int compare_children(const void *left, const void *right, void *forest)
{
	const struct child *a = left, *b = right;
	int order = COMPARE(b->bucket->weight.period, a->bucket->weight.period);
	if (order)
		return order;
	struct key_value a_values[NODE_VALUES], b_values[NODE_VALUES];
	node_values(forest, &a->site, a_values);
	node_values(forest, &b->site, b_values);
	return key_value_compare(&a_values[0], &b_values[0])
		       ?: key_value_compare(&a_values[1], &b_values[1]);
}

// Buckets the ready path groups by their next frame, and lists the buckets that reach the
// threshold.
static void choose_children(struct tree_builder *builder, struct call_node *node)
{
	const struct call_forest *forest = builder->forest;
	struct weight onward = { 0 };
	for (size_t i = 0; i < builder->ready.count; i++) {
		const struct path_group *path_group = &builder->ready.items[i];
		join_bucket(&builder->by_frame, forest->nodes.of_slot[path_group->slot],
			    path_group->weight);
		add_weight(&onward, path_group->weight);
	}
	node->own_samples = node->samples - onward.samples;
	node->own_period = node->period - onward.period;

	uint64_t least = call_tree_least_period(forest->table, &forest->options, onward.period);
	uint32_t most = forest->options.most_indentation;
	bool is_too_deep = most && node->indentation >= most;
	builder->children.count = 0;
	for (size_t i = 0; i < builder->by_frame.buckets.count; i++) {
		struct bucket *bucket = &builder->by_frame.buckets.items[i];
		node->is_cut |= is_too_deep && bucket->weight.period >= least;
		if (is_too_deep || bucket->weight.period < least)
			bucket->count = 0;
		else
			*VECTOR_PUSH(&builder->children) =
				(struct child){ bucket,
						site_classes_example(&forest->nodes, bucket->key) };
	}
	if (builder->children.count > 1)
		qsort_r(builder->children.items, builder->children.count, sizeof(struct child),
			compare_children, (void *)forest);
}

void tree_builder_branch(struct tree_builder *builder, struct call_node *node, struct arena *arena)
{
	choose_children(builder, node);
	struct call_node *children = ARENA_NEW(arena, struct call_node, builder->children.count);
	node->children = children;
	node->child_count = (uint32_t)builder->children.count;
	for (uint32_t i = 0; i < node->child_count; i++) {
		struct child *child = &builder->children.items[i];
		struct bucket *bucket = child->bucket;
		children[i] = (struct call_node){ child->site, bucket->weight.samples,
						  .period = bucket->weight.period };
		children[i].forks = node->forks + (bucket->weight.samples != node->samples);
		children[i].indentation = node->indentation + children[i].forks + 1;
		bucket->next = (uint32_t)builder->path_groups.count;
		builder->path_groups.count += bucket->count;
		*VECTOR_PUSH(&builder->open_nodes) =
			(struct open_node){ &children[i], bucket->next, bucket->count };
	}
	VECTOR_RESERVE(&builder->path_groups, builder->path_groups.count);
	for (size_t i = 0; i < builder->ready.count; i++) {
		struct path_group path_group = builder->ready.items[i];
		struct bucket *bucket = bucket_of(&builder->by_frame,
						  builder->forest->nodes.of_slot[path_group.slot]);
		path_group.slot += (uint32_t)builder->step;
		path_group.frames_left--;
		if (bucket->count)
			builder->path_groups.items[bucket->next++] = path_group;
	}
	forget_buckets(&builder->by_frame);
	builder->ready.count = 0;
}

void tree_builder_make_ready(struct tree_builder *builder, const struct path_group *path_groups,
			     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (path_groups[i].frames_left)
			*VECTOR_PUSH(&builder->ready) = path_groups[i];
		else
			split(builder, path_groups[i]);
	}
}

void tree_builder_finish(struct tree_builder *builder, struct call_node *node, struct arena *arena)
{
	tree_builder_branch(builder, node, arena);
	while (builder->open_nodes.count) {
		struct open_node open_node = tree_builder_take_open_node(builder);
		tree_builder_make_ready(builder, builder->path_groups.items + open_node.first,
					open_node.count);
		tree_builder_branch(builder, open_node.node, arena);
	}
}

void tree_builder_make_room(struct tree_builder *builder, size_t paths)
{
	VECTOR_RESERVE(&builder->room, 2 * paths);
	builder->sides[0] = builder->room.items;
	builder->sides[1] = builder->room.items + paths;
}

static void follow_entries(const struct tree_builder *builder, const struct path_start *starts,
			   size_t count, struct path *ret)
{
	struct profile_entry *const *entries = builder->forest->table->profile->entries;
	for (size_t i = 0; i < count; i++) {
		prefetch(&entries[starts[MIN(i + 2 * PREFETCH_DISTANCE, count - 1)].source]);
		const struct profile_entry *ahead =
			entries[starts[MIN(i + PREFETCH_DISTANCE, count - 1)].source];
		prefetch(ahead);
		prefetch(ahead->stack);
		const struct profile_entry *entry = entries[starts[i].source];
		ret[i] = (struct path){ { entry->samples, entry->period }, .entry_count = 1 };
		aim_path(builder, &ret[i], entry->stack, entry->labels.depth,
			 first_of(builder, entry->labels.depth));
		fill_window(builder, &ret[i], 0);
	}
}

static void follow_bundles(const struct tree_builder *builder, const struct path_start *starts,
			   size_t count, enum path_kind kind, struct path *ret)
{
	const struct bundle *all = builder->forest->bundles->all;
	for (size_t i = 0; i < count; i++) {
		prefetch(&all[starts[MIN(i + 2 * PREFETCH_DISTANCE, count - 1)].source]);
		prefetch(bundle_frames(&all[starts[MIN(i + PREFETCH_DISTANCE, count - 1)].source]));
		const struct bundle *bundle = &all[starts[i].source];
		uint32_t frame = kind == WHOLE_STACKS ? first_of(builder, bundle->frame_count)
						      : starts[i].frame;
		follow_bundle(builder, bundle, frame, 0, &ret[i]);
	}
}

// A stack that passes through a row may enter it amid the inlined frames of an address.
static void skip_to_row(const struct tree_builder *builder, uint32_t wanted_row,
			struct path_group *path_group)
{
	const struct call_forest *forest = builder->forest;
	const uint32_t *row_class = forest->table->identities->sites.of_slot;
	while (row_class[path_group->slot] != (uint32_t)forest->identities.items[wanted_row]) {
		path_group->slot += (uint32_t)builder->step;
		path_group->frames_left--;
	}
}

static uint32_t entries_before(const struct path_start_list *list, size_t at)
{
	return at < list->path_starts.count ? list->path_starts.items[at].entries_before
					    : list->entry_count;
}

struct planting {
	uint32_t wanted_row;
	size_t slice, slices;
};

// Each slice takes its share of every list, and has its room after that of the slices before it.
static uint32_t room_before(const struct call_forest *forest, const struct planting *planting)
{
	uint32_t room = 0;
	for (unsigned worker = 0; worker < forest->worker_count; worker++) {
		for (unsigned kind = 0; forest->workers[worker].lists && kind < PATH_KINDS;
		     kind++) {
			const struct path_start_list *list =
				&forest->workers[worker].lists[planting->wanted_row][kind];
			room += entries_before(list, list->path_starts.count * planting->slice /
							     planting->slices);
		}
	}
	return room;
}

static struct path_group make_paths(const struct tree_builder *builder,
				    const struct planting *planting, enum path_kind kind,
				    uint32_t first)
{
	const struct call_forest *forest = builder->forest;
	struct path_group made = { .first = first };
	for (unsigned worker = 0; worker < forest->worker_count; worker++) {
		if (!forest->workers[worker].lists)
			continue;
		const struct path_start_list *list =
			&forest->workers[worker].lists[planting->wanted_row][kind];
		size_t from = list->path_starts.count * planting->slice / planting->slices;
		size_t to = list->path_starts.count * (planting->slice + 1) / planting->slices;
		if (from == to)
			continue;
		struct path *paths = builder->sides[0] + first + made.count;
		if (forest->bundles)
			follow_bundles(builder, list->path_starts.items + from, to - from, kind,
				       paths);
		else
			follow_entries(builder, list->path_starts.items + from, to - from, paths);
		made.count += (uint32_t)(to - from);
		made.entry_count += entries_before(list, to) - entries_before(list, from);
	}
	return made;
}

void tree_builder_plant(struct tree_builder *builder, uint32_t wanted_row, size_t slice,
			size_t slices)
{
	const struct planting planting = { wanted_row, slice, slices };
	struct path_group passing = make_paths(builder, &planting, FROM_THE_ROW,
					       room_before(builder->forest, &planting));
	size_t earlier = builder->ready.count;
	split(builder, passing);
	for (size_t i = earlier; i < builder->ready.count; i++)
		skip_to_row(builder, wanted_row, &builder->ready.items[i]);
	split(builder,
	      make_paths(builder, &planting, WHOLE_STACKS, passing.first + passing.entry_count));
}
