#include "unwind/site_cache.h"

// Addresses this close together share a slot of the mapping cache.
#define MAPPING_SLOT_SHIFT 16

void site_cache_init(struct site_cache *cache, struct symcache *shared)
{
	*cache = (struct site_cache){ .shared = shared };
	hash_index_init(&cache->index, 1024);
}

void site_cache_deinit(struct site_cache *cache)
{
	hash_index_deinit(&cache->index);
	g_free(cache->sites.items);
	arena_deinit(&cache->arena);
}

void site_cache_find_mapping(struct site_cache *cache, struct code_context *context,
			     uint64_t address)
{
	uint64_t serial = address_space_serial(context->space);
	uint32_t slot = hash_u64((address >> MAPPING_SLOT_SHIFT) + (serial << 40)) % MAPPING_SLOTS;
	struct cached_mapping *cached = &cache->mappings[slot];
	if (cached->serial != serial || address < cached->mapping.start ||
	    address >= cached->mapping.end) {
		*cached = (struct cached_mapping){ serial,
						   address_space_find(context->space, address) };
		cache->mapping_misses++;
	}
	context->mapping = cached->mapping;
	if (!context->mapping.module) {
		context->mapping.module = context->unknown;
		context->mapping.bias = 0;
	}
}

struct cached_site *site_cache_add(struct site_cache *cache, const struct module *module,
				   uint64_t offset, bool is_return_address, uint32_t hash)
{
	const struct site *site = symcache_site(cache->shared, module, offset, is_return_address);
	hash_index_add(&cache->index, hash);
	struct cached_site *cached = VECTOR_PUSH(&cache->sites);
	*cached = (struct cached_site){ .module = module,
					.offset = offset,
					.site = site,
					.id = site->id,
					.is_return_address = is_return_address };
	return cached;
}
