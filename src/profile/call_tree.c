// Grows a tree from its root, so that a branch is weighed before it is built.
//
// A *strand* is the part of one stack that is still to be placed. Strands that have come through
// the same addresses form a *bundle*, which passes all the inlined frames of an address at once.
// When they are used up, the bundle is split by its strands' next address. A node is the bundles
// that have come through the same frames.
#include <stdlib.h>

#include "profile/call_forest.h"

#define PREFETCH_DISTANCE 16

struct weight {
	uint64_t samples, period;
};

// Stacks lie all over memory, so a strand carries its next few addresses with it.
#define WINDOW 5

struct strand {
	struct weight weight;
	const uint32_t *next;	 // In the stack, after the window.
	uint32_t left;		 // From there on.
	uint32_t window[WINDOW]; // Locations; the one past the profile's last stands for the end.
};

struct bundle {
	struct weight weight;
	uint32_t first, count;	    // Of the strands.
	uint32_t slot, frames_left; // At its current address.
	uint8_t side;		    // Which of the two arrays holds the strands.
	uint8_t used;		    // Of their windows.
};

// The strands with one next address, or the bundles with one next frame.
struct group {
	struct weight weight;
	uint32_t key, count, next;
};

struct grouping {
	uint32_t *number_plus_one; // By key. All 0 between uses.
	VECTOR(struct group) groups;
};

// A node whose children are not known yet.
struct bud {
	struct call_node *node;
	size_t first, count; // Of the bundles.
};

struct child {
	struct group *group;
	struct code_site site;
};

struct tree_builder {
	const struct call_forest *forest;
	int step; // Through a stack, and through the frames of an address.
	uint32_t end_mark;
	VECTOR(struct strand) sides[2]; // A split moves strands to the same range of the other.
	VECTOR(struct bundle) bundles;	// Of the buds, in their order.
	VECTOR(struct bundle) ready;	// Of the bud that is opening; each has a next frame.
	VECTOR(struct bud) buds;
	VECTOR(struct child) children;
	struct grouping by_address, by_frame;
};

static struct tree_builder *tree_builder_create(const struct call_forest *forest)
{
	struct tree_builder *builder = g_new(struct tree_builder, 1);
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
	void *parts[] = {
		builder->sides[0].items,
		builder->sides[1].items,
		builder->bundles.items,
		builder->ready.items,
		builder->buds.items,
		builder->children.items,
		builder->by_address.number_plus_one,
		builder->by_address.groups.items,
		builder->by_frame.number_plus_one,
		builder->by_frame.groups.items,
		builder,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		g_free(parts[i]);
}

static struct tree_builder *borrow_builder(struct call_forest *forest)
{
	pthread_mutex_lock(&forest->lock);
	struct tree_builder *builder = NULL;
	if (forest->idle_builders.count)
		builder = forest->idle_builders.items[--forest->idle_builders.count];
	pthread_mutex_unlock(&forest->lock);
	return builder ?: tree_builder_create(forest);
}

static void return_builder(struct call_forest *forest, struct tree_builder *builder)
{
	pthread_mutex_lock(&forest->lock);
	*VECTOR_PUSH(&forest->idle_builders) = builder;
	pthread_mutex_unlock(&forest->lock);
}

static inline void add_weight(struct weight *sum, struct weight weight)
{
	sum->samples += weight.samples;
	sum->period += weight.period;
}

static inline struct group *group_of(struct grouping *grouping, uint32_t key)
{
	return &grouping->groups.items[grouping->number_plus_one[key] - 1];
}

static inline void join_group(struct grouping *grouping, uint32_t key, struct weight weight)
{
	if (!grouping->number_plus_one[key]) {
		*VECTOR_PUSH(&grouping->groups) = (struct group){ .key = key };
		grouping->number_plus_one[key] = (uint32_t)grouping->groups.count;
	}
	struct group *group = group_of(grouping, key);
	add_weight(&group->weight, weight);
	group->count++;
}

static void forget_groups(struct grouping *grouping)
{
	for (size_t i = 0; i < grouping->groups.count; i++)
		grouping->number_plus_one[grouping->groups.items[i].key] = 0;
	grouping->groups.count = 0;
}

static inline void fill_window(const struct tree_builder *builder, struct strand *strand)
{
	uint32_t count = MIN(strand->left, WINDOW);
	for (uint32_t i = 0; i < WINDOW; i++)
		strand->window[i] =
			i < count ? strand->next[(int)i * builder->step] : builder->end_mark;
	strand->left -= count;
	if (strand->left)
		strand->next += WINDOW * builder->step;
}

// Moves a bundle's strands on to their next addresses, as new ready bundles.
static void split(struct tree_builder *builder, struct bundle bundle)
{
	struct strand *strands = builder->sides[bundle.side].items + bundle.first;
	struct grouping *grouping = &builder->by_address;
	if (bundle.used == WINDOW) {
		for (uint32_t i = 0; i < bundle.count; i++) {
			__builtin_prefetch(
				strands[MIN(i + PREFETCH_DISTANCE, bundle.count - 1)].next);
			fill_window(builder, &strands[i]);
		}
		bundle.used = 0;
	}
	for (uint32_t i = 0; i < bundle.count; i++)
		join_group(grouping, strands[i].window[bundle.used], strands[i].weight);

	bool moves = grouping->groups.count > 1;
	uint32_t next = bundle.first;
	for (size_t i = 0; i < grouping->groups.count; i++) {
		struct group *group = &grouping->groups.items[i];
		const uint32_t *slots = &builder->forest->nodes.first_slot[group->key];
		if (group->key != builder->end_mark)
			*VECTOR_PUSH(&builder->ready) = (struct bundle){
				group->weight,
				next,
				group->count,
				.slot = builder->step > 0 ? slots[0] + 1 : slots[1] - 1,
				.frames_left = slots[1] - slots[0] - 1,
				.side = bundle.side ^ moves,
				.used = bundle.used + 1,
			};
		group->next = next;
		next += group->count;
	}
	struct strand *other = builder->sides[!bundle.side].items;
	for (uint32_t i = 0; moves && i < bundle.count; i++)
		other[group_of(grouping, strands[i].window[bundle.used])->next++] = strands[i];
	forget_groups(grouping);
}

static int compare_children(const void *left, const void *right, void *forest)
{
	const struct child *a = left, *b = right;
	int order = COMPARE(b->group->weight.period, a->group->weight.period);
	if (order)
		return order;
	struct key_value a_values[NODE_VALUES], b_values[NODE_VALUES];
	node_values(forest, &a->site, a_values);
	node_values(forest, &b->site, b_values);
	return key_value_compare(&a_values[0], &b_values[0])
		       ?: key_value_compare(&a_values[1], &b_values[1]);
}

// Groups the ready bundles by their next frame, and lists the groups that reach the threshold.
static void choose_children(struct tree_builder *builder, struct call_node *node)
{
	const struct call_forest *forest = builder->forest;
	struct weight onward = { 0 };
	for (size_t i = 0; i < builder->ready.count; i++) {
		const struct bundle *bundle = &builder->ready.items[i];
		join_group(&builder->by_frame, forest->nodes.of_slot[bundle->slot], bundle->weight);
		add_weight(&onward, bundle->weight);
	}
	node->own_samples = node->samples - onward.samples;
	node->own_period = node->period - onward.period;

	uint64_t least = call_tree_least_period(forest->table, &forest->options, onward.period);
	builder->children.count = 0;
	for (size_t i = 0; i < builder->by_frame.groups.count; i++) {
		struct group *group = &builder->by_frame.groups.items[i];
		if (group->weight.period < least)
			group->count = 0;
		else
			*VECTOR_PUSH(&builder->children) =
				(struct child){ group,
						site_classes_example(&forest->nodes, group->key) };
	}
	if (builder->children.count > 1)
		qsort_r(builder->children.items, builder->children.count, sizeof(struct child),
			compare_children, (void *)forest);
}

// Makes the node's children from the ready bundles, and hands each its own, one frame further on.
static void branch(struct tree_builder *builder, struct call_node *node, struct arena *arena)
{
	choose_children(builder, node);
	struct call_node *children = ARENA_NEW(arena, struct call_node, builder->children.count);
	node->children = children;
	node->child_count = (uint32_t)builder->children.count;
	for (uint32_t i = 0; i < node->child_count; i++) {
		struct child *child = &builder->children.items[i];
		struct group *group = child->group;
		children[i] = (struct call_node){ child->site, group->weight.samples,
						  .period = group->weight.period };
		group->next = (uint32_t)builder->bundles.count;
		builder->bundles.count += group->count;
		*VECTOR_PUSH(&builder->buds) =
			(struct bud){ &children[i], group->next, group->count };
	}
	VECTOR_RESERVE(&builder->bundles, builder->bundles.count);
	for (size_t i = 0; i < builder->ready.count; i++) {
		struct bundle bundle = builder->ready.items[i];
		struct group *group =
			group_of(&builder->by_frame, builder->forest->nodes.of_slot[bundle.slot]);
		bundle.slot += (uint32_t)builder->step;
		bundle.frames_left--;
		if (group->count)
			builder->bundles.items[group->next++] = bundle;
	}
	forget_groups(&builder->by_frame);
	builder->ready.count = 0;
}

static void open_last_bud(struct tree_builder *builder, struct arena *arena)
{
	struct bud bud = builder->buds.items[--builder->buds.count];
	for (size_t i = bud.first; i < bud.first + bud.count; i++) {
		const struct bundle *bundle = &builder->bundles.items[i];
		if (bundle->frames_left)
			*VECTOR_PUSH(&builder->ready) = *bundle;
		else
			split(builder, *bundle);
	}
	builder->bundles.count = bud.first;
	branch(builder, bud.node, arena);
}

static void add_strand(struct tree_builder *builder, const struct profile_entry *entry,
		       uint32_t depth)
{
	uint32_t last = entry->labels.depth - 1u;
	if (depth == WHOLE_STACK)
		depth = builder->step > 0 ? 0 : last;
	struct strand *strand = VECTOR_PUSH(&builder->sides[0]);
	strand->weight = (struct weight){ entry->samples, entry->period };
	strand->next = entry->stack + depth;
	strand->left = (builder->step > 0 ? last - depth : depth) + 1;
	fill_window(builder, strand);
}

// Makes ready bundles of a row's whole stacks, or of its others.
static void plant(struct tree_builder *builder, uint32_t wanted_row, bool whole_stacks)
{
	const struct call_forest *forest = builder->forest;
	struct profile_entry *const *entries = forest->table->profile->entries;
	size_t first = builder->sides[0].count;
	for (unsigned worker = 0; worker < forest->worker_count; worker++) {
		if (!forest->workers[worker].lists)
			continue;
		const struct seed_list *list = &forest->workers[worker].lists[wanted_row];
		const struct seed *seeds = list->seeds.items;
		for (size_t i = 0, count = list->seeds.count; i < count; i++) {
			if ((seeds[i].depth == WHOLE_STACK) != whole_stacks)
				continue;
			struct seed ahead = seeds[MIN(i + PREFETCH_DISTANCE, count - 1)];
			__builtin_prefetch(
				&entries[seeds[MIN(i + 2 * PREFETCH_DISTANCE, count - 1)].entry]);
			__builtin_prefetch(entries[ahead.entry]);
			__builtin_prefetch(entries[ahead.entry]->stack +
					   (ahead.depth == WHOLE_STACK ? 0 : ahead.depth));
			add_strand(builder, entries[seeds[i].entry], seeds[i].depth);
		}
	}
	size_t end = builder->sides[0].count;
	VECTOR_RESERVE(&builder->sides[1], end);
	if (end > first)
		split(builder, (struct bundle){ .first = (uint32_t)first,
						.count = (uint32_t)(end - first) });
}

// A stack that passes through a row may enter it amid the inlined frames of an address.
static void skip_to_row(struct tree_builder *builder, const struct row *row)
{
	const uint32_t *row_class = builder->forest->table->identities->sites.of_slot;
	for (size_t i = 0; i < builder->ready.count; i++) {
		struct bundle *bundle = &builder->ready.items[i];
		while (row_class[bundle->slot] != (uint32_t)row->identity) {
			bundle->slot += (uint32_t)builder->step;
			bundle->frames_left--;
		}
	}
}

uint64_t call_tree_least_period(const struct row_table *table,
				const struct call_tree_options *options, uint64_t onward_period)
{
	uint64_t whole = options->is_fractal ? onward_period
					     : table->profile->events[table->query.event].period;
	double least = (double)whole * (options->least_percent / 100);
	return least < (double)whole ? (uint64_t)least : whole;
}

const struct call_node *call_forest_tree(struct call_forest *forest, size_t number,
					 struct arena *arena)
{
	const struct row *row = &forest->table->rows[number];
	struct call_node *root = ARENA_NEW(arena, struct call_node, 1);
	*root = (struct call_node){ .samples = row->weights->total_samples,
				    .period = row->weights->total_period };
	uint32_t wanted_row =
		find_identity(&forest->index, forest->identities.items, row->identity);
	if (wanted_row == HASH_INDEX_ABSENT)
		return root;

	struct tree_builder *builder = borrow_builder(forest);
	builder->sides[0].count = 0;
	plant(builder, wanted_row, false);
	skip_to_row(builder, row);
	plant(builder, wanted_row, true);
	branch(builder, root, arena);
	while (builder->buds.count)
		open_last_bud(builder, arena);
	return_builder(forest, builder);
	return root;
}
