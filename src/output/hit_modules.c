#include "output/hit_modules.h"

void hit_modules_deinit(struct hit_modules *hits)
{
	g_clear_pointer(&hits->seen, g_hash_table_unref);
	g_free(hits->seen_sites.items);
	g_free(hits->fresh.items);
}

static inline void add_site(struct hit_modules *hits, const struct site *site, uint32_t id)
{
	bool *is_seen = VECTOR_REACH(&hits->seen_sites, id);
	if (G_LIKELY(*is_seen))
		return;
	*is_seen = true;
	const struct module *module = site->module;
	if (!hits->seen)
		hits->seen = g_hash_table_new(NULL, NULL);
	if (g_hash_table_add(hits->seen, (void *)module))
		*VECTOR_PUSH(&hits->fresh) = module;
}

void hit_modules_add(struct hit_modules *hits, const struct selected_sample *sample)
{
	add_site(hits, sample->leaf, sample->leaf_id);
	for (uint32_t i = 0; i < sample->stack.depth; i++)
		add_site(hits, sample->stack.sites[i], sample->stack.site_ids[i]);
}
