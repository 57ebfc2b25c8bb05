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
	void *parts[] = {
		builder->room.items,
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
	struct strand *strands = builder->sides[bundle.side] + bundle.first;
	struct grouping *grouping = &builder->by_address;
	if (bundle.used == WINDOW) {
		for (uint32_t i = 0; i < bundle.count; i++) {
			prefetch(strands[MIN(i + PREFETCH_DISTANCE, bundle.count - 1)].next);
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
	struct strand *other = builder->sides[!bundle.side];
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
	uint32_t most = forest->options.most_indentation;
	bool is_too_deep = most && node->indentation >= most;
	builder->children.count = 0;
	for (size_t i = 0; i < builder->by_frame.groups.count; i++) {
		struct group *group = &builder->by_frame.groups.items[i];
		node->is_cut |= is_too_deep && group->weight.period >= least;
		if (is_too_deep || group->weight.period < least)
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

void tree_builder_branch(struct tree_builder *builder, struct call_node *node, struct arena *arena)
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
		children[i].forks = node->forks + (group->weight.samples != node->samples);
		children[i].indentation = node->indentation + children[i].forks + 1;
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

void tree_builder_make_ready(struct tree_builder *builder, const struct bundle *bundles,
			     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (bundles[i].frames_left)
			*VECTOR_PUSH(&builder->ready) = bundles[i];
		else
			split(builder, bundles[i]);
	}
}

void tree_builder_finish(struct tree_builder *builder, struct call_node *node, struct arena *arena)
{
	tree_builder_branch(builder, node, arena);
	while (builder->buds.count) {
		struct bud bud = tree_builder_take_bud(builder);
		tree_builder_make_ready(builder, builder->bundles.items + bud.first, bud.count);
		tree_builder_branch(builder, bud.node, arena);
	}
}

void tree_builder_make_room(struct tree_builder *builder, size_t strands)
{
	VECTOR_RESERVE(&builder->room, 2 * strands);
	builder->sides[0] = builder->room.items;
	builder->sides[1] = builder->room.items + strands;
}

static void make_strand(const struct tree_builder *builder, const struct profile_entry *entry,
			uint32_t depth, struct strand *ret)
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
static void make_strands(struct tree_builder *builder, const struct seed *seeds, size_t count,
			 struct bundle *gap)
{
	struct profile_entry *const *entries = builder->forest->table->profile->entries;
	for (size_t i = 0; i < count; i++) {
		struct seed ahead = seeds[MIN(i + PREFETCH_DISTANCE, count - 1)];
		prefetch(&entries[seeds[MIN(i + 2 * PREFETCH_DISTANCE, count - 1)].entry]);
		prefetch(entries[ahead.entry]);
		prefetch(entries[ahead.entry]->stack +
			 (ahead.depth == WHOLE_STACK ? 0 : ahead.depth));
		gap->count--;
		uint32_t at =
			seeds[i].depth == WHOLE_STACK ? gap->first + gap->count : gap->first++;
		make_strand(builder, entries[seeds[i].entry], seeds[i].depth,
			    &builder->sides[0][at]);
	}
}

// A stack that passes through a row may enter it amid the inlined frames of an address.
static void skip_to_row(const struct tree_builder *builder, uint32_t wanted_row,
			struct bundle *bundle)
{
	const struct call_forest *forest = builder->forest;
	const uint32_t *row_class = forest->table->identities->sites.of_slot;
	while (row_class[bundle->slot] != (uint32_t)forest->identities.items[wanted_row]) {
		bundle->slot += (uint32_t)builder->step;
		bundle->frames_left--;
	}
}

void tree_builder_plant(struct tree_builder *builder, uint32_t wanted_row, uint32_t first,
			uint32_t end)
{
	const struct call_forest *forest = builder->forest;
	struct bundle gap = { .first = first, .count = end - first };
	size_t passed = 0;
	for (unsigned worker = 0; worker < forest->worker_count; worker++) {
		if (!forest->workers[worker].lists)
			continue;
		const struct seed_list *list = &forest->workers[worker].lists[wanted_row];
		size_t from = MAX(first, passed), to = MIN(end, passed + list->seeds.count);
		if (from < to)
			make_strands(builder, list->seeds.items + (from - passed), to - from, &gap);
		passed += list->seeds.count;
	}
	size_t earlier = builder->ready.count;
	split(builder, (struct bundle){ .first = first, .count = gap.first - first });
	for (size_t i = earlier; i < builder->ready.count; i++)
		skip_to_row(builder, wanted_row, &builder->ready.items[i]);
	split(builder, (struct bundle){ .first = gap.first, .count = end - gap.first });
}
