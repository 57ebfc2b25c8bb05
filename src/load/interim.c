#include "load/interim.h"

void interim_destroy(struct interim *interim)
{
	g_clear_pointer(&interim->profile, profile_destroy);
	g_clear_pointer(&interim->map_cache, map_cache_destroy);
	g_clear_pointer(&interim->modules, module_table_destroy);
	g_strfreev(interim->warnings);
	g_free(interim);
}

struct map_cache *map_cache_create(const struct run *run, const struct symcache_options *options)
{
	struct map_cache *maps = g_new(struct map_cache, 1);
	maps->run = *run;
	maps->run.warnings = warnings_create();
	maps->cache = symcache_create(&maps->run, options);
	return maps;
}

void map_cache_destroy(struct map_cache *maps)
{
	symcache_destroy(maps->cache);
	warnings_destroy(maps->run.warnings);
	g_free(maps);
}
