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

static inline void join_bucket(struct bucket_set *bucket_set, uint32_t key, struct weight weight)
{
	if (!bucket_set->number_plus_one[key]) {
		*VECTOR_PUSH(&bucket_set->buckets) = (struct bucket){ .key = key };
		bucket_set->number_plus_one[key] = (uint32_t)bucket_set->buckets.count;
	}
	struct bucket *bucket = bucket_of(bucket_set, key);
	add_weight(&bucket->weight, weight);
	bucket->count++;
}

static void forget_buckets(struct bucket_set *bucket_set)
{
	for (size_t i = 0; i < bucket_set->buckets.count; i++)
		bucket_set->number_plus_one[bucket_set->buckets.items[i].key] = 0;
	bucket_set->buckets.count = 0;
}

static inline void fill_window(const struct tree_builder *builder, struct path *path)
{
	uint32_t count = MIN(path->left, WINDOW);
	for (uint32_t i = 0; i < WINDOW; i++)
		path->window[i] =
			i < count ? path->next[(int)i * builder->step] : builder->end_mark;
	path->left -= count;
	if (path->left)
		path->next += WINDOW * builder->step;
}

// Moves a path group's paths on to their next addresses, as new ready path groups.
static void split(struct tree_builder *builder, struct path_group path_group)
{
	struct path *paths = builder->sides[path_group.side] + path_group.first;
	struct bucket_set *bucket_set = &builder->by_address;
	if (path_group.used == WINDOW) {
		for (uint32_t i = 0; i < path_group.count; i++) {
			prefetch(paths[MIN(i + PREFETCH_DISTANCE, path_group.count - 1)].next);
			fill_window(builder, &paths[i]);
		}
		path_group.used = 0;
	}
	for (uint32_t i = 0; i < path_group.count; i++)
		join_bucket(bucket_set, paths[i].window[path_group.used], paths[i].weight);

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
				.slot = builder->step > 0 ? slots[0] + 1 : slots[1] - 1,
				.frames_left = slots[1] - slots[0] - 1,
				.side = path_group.side ^ moves,
				.used = path_group.used + 1,
			};
		bucket->next = next;
		next += bucket->count;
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

static void make_path(const struct tree_builder *builder, const struct profile_entry *entry,
		      uint32_t depth, struct path *ret)
{
	uint32_t last = entry->labels.depth - 1u;
	if (depth == WHOLE_STACK)
		depth = builder->step > 0 ? 0 : last;
	ret->weight = (struct weight){ entry->samples, entry->period };
	ret->next = entry->stack + depth;
	ret->left = (builder->step > 0 ? last - depth : depth) + 1;
	fill_window(builder, ret);
}

// Whole stacks fill `gap` from its end, and the others from its start.
static void make_paths(struct tree_builder *builder, const struct path_start *path_starts,
		       size_t count, struct path_group *gap)
{
	struct profile_entry *const *entries = builder->forest->table->profile->entries;
	for (size_t i = 0; i < count; i++) {
		struct path_start ahead = path_starts[MIN(i + PREFETCH_DISTANCE, count - 1)];
		prefetch(&entries[path_starts[MIN(i + 2 * PREFETCH_DISTANCE, count - 1)].entry]);
		prefetch(entries[ahead.entry]);
		prefetch(entries[ahead.entry]->stack +
			 (ahead.depth == WHOLE_STACK ? 0 : ahead.depth));
		gap->count--;
		uint32_t at = path_starts[i].depth == WHOLE_STACK ? gap->first + gap->count
								  : gap->first++;
		make_path(builder, entries[path_starts[i].entry], path_starts[i].depth,
			  &builder->sides[0][at]);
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

void tree_builder_plant(struct tree_builder *builder, uint32_t wanted_row, uint32_t first,
			uint32_t end)
{
	const struct call_forest *forest = builder->forest;
	struct path_group gap = { .first = first, .count = end - first };
	size_t passed = 0;
	for (unsigned worker = 0; worker < forest->worker_count; worker++) {
		if (!forest->workers[worker].lists)
			continue;
		const struct path_start_list *list = &forest->workers[worker].lists[wanted_row];
		size_t from = MAX(first, passed), to = MIN(end, passed + list->path_starts.count);
		if (from < to)
			make_paths(builder, list->path_starts.items + (from - passed), to - from,
				   &gap);
		passed += list->path_starts.count;
	}
	size_t earlier = builder->ready.count;
	split(builder, (struct path_group){ .first = first, .count = gap.first - first });
	for (size_t i = earlier; i < builder->ready.count; i++)
		skip_to_row(builder, wanted_row, &builder->ready.items[i]);
	split(builder, (struct path_group){ .first = gap.first, .count = end - gap.first });
}
