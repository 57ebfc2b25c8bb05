#include "output/hit_modules.h"

#define HOST_PID (-1)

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

bool module_build_id_entry(struct symcache *cache, const struct module *module,
			   struct build_id_record *ret)
{
	*ret = (struct build_id_record){
		.pid = HOST_PID,
		.cpumode = module->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.id = module->build_id,
		.path = module->path,
	};
	if (!ret->id.size) {
		struct module_file file = symcache_module_file(cache, module);
		if (file.state == FILE_USED)
			ret->id = file.build_id;
	}
	return ret->id.size;
}
