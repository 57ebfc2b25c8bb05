#include "output/hit_modules.h"

void hit_modules_deinit(struct hit_modules *hits)
{
	g_clear_pointer(&hits->seen, g_hash_table_unref);
	g_free(hits->fresh.items);
}

static void add_module(struct hit_modules *hits, const struct module *module)
{
	if (module == hits->last)
		return;
	hits->last = module;
	if (!hits->seen)
		hits->seen = g_hash_table_new(NULL, NULL);
	if (g_hash_table_add(hits->seen, (void *)module))
		*VECTOR_PUSH(&hits->fresh) = module;
}

void hit_modules_add(struct hit_modules *hits, const struct sifted *sample)
{
	add_module(hits, sample->leaf->module);
	for (uint32_t i = 0; i < sample->stack.depth; i++)
		add_module(hits, sample->stack.sites[i]->module);
}
