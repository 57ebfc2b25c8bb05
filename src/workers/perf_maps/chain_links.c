#include "workers/perf_maps/chain_links.h"

void chain_links_init(struct chain_links *links)
{
	*links = (struct chain_links){ 0 };
	hash_index_init(&links->index, 0);
}

void chain_links_deinit(struct chain_links *links)
{
	hash_index_deinit(&links->index);
	g_free(links->all.items);
	g_free(links->leaves.items);
}

struct link_key {
	const struct chain_link *all, *wanted;
};

static bool link_matches(const void *data, uint32_t item)
{
	const struct link_key *key = data;
	return key->all[item].inner == key->wanted->inner &&
	       key->all[item].outer == key->wanted->outer;
}

static void add_link(struct chain_links *links, struct chain_link link)
{
	uint32_t hash = hash_u64((uintptr_t)link.inner * 31 + (uintptr_t)link.outer);
	uint32_t item = hash_index_find(&links->index, hash, link_matches,
					&(struct link_key){ links->all.items, &link });
	if (item != HASH_INDEX_ABSENT) {
		links->all.items[item].count += link.count;
		return;
	}
	hash_index_add(&links->index, hash);
	*VECTOR_PUSH(&links->all) = link;
}

static void count_samples(struct chain_links *links, struct sampled_site sampled)
{
	struct sampled_site *known = VECTOR_REACH(&links->leaves, sampled.site->id);
	*known = (struct sampled_site){ sampled.site, known->count + sampled.count,
					known->broken + sampled.broken };
}

static bool breaks_after(const struct stack *stack, uint32_t level)
{
	return level + 1 == stack->recorded_depth ||
	       stack->sites[level + 1]->module->kind == MODULE_UNKNOWN;
}

void chain_links_add_stack(struct chain_links *links, const struct stack *stack)
{
	for (uint32_t i = 0; i < stack->recorded_depth; i++)
		if (!stack->sites[i]->is_return_address &&
		    stack->sites[i]->module->kind == MODULE_ANONYMOUS)
			count_samples(links, (struct sampled_site){ stack->sites[i], 1,
								    breaks_after(stack, i) });
	for (uint32_t i = 1; i < stack->recorded_depth; i++) {
		const struct site *inner = stack->sites[i - 1], *outer = stack->sites[i];
		if (outer->is_return_address && (inner->module->kind == MODULE_ANONYMOUS ||
						 outer->module->kind == MODULE_ANONYMOUS))
			add_link(links, (struct chain_link){ inner, outer, 1 });
	}
}

void chain_links_add_all(struct chain_links *links, const struct chain_links *others)
{
	for (size_t i = 0; i < others->all.count; i++)
		add_link(links, others->all.items[i]);
	for (size_t id = 0; id < others->leaves.count; id++)
		if (others->leaves.items[id].site)
			count_samples(links, others->leaves.items[id]);
}
