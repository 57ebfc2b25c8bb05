// One worker's way from a run-time address to its site and unwind rule: flat tables in front of the
// address spaces and the shared symcache.
#pragma once

#include "base/arena.h"
#include "base/hash_index.h"
#include "base/vector.h"
#include "ingest/address_space.h"
#include "symcache/symcache.h"

#define MAPPING_SLOTS 512

struct cached_site {
	const struct module *module;
	uint64_t offset;
	const struct site *site;
	struct unwind_rule rule; // Its kind is 0 until it is asked for.
	uint32_t id : 31, is_return_address : 1;
	struct code_facts *facts; // NULL until they are asked for.
};

struct site_cache {
	struct symcache *shared;
	struct hash_index index;
	VECTOR(struct cached_site) sites;
	struct cached_mapping {
		uint64_t serial;
		struct mapping mapping;
	} mappings[MAPPING_SLOTS];
	uint64_t lookups, mapping_misses;
	struct arena arena;
};

// Where a run of frames is looked up. It remembers the last mapping, which the next often shares.
struct code_context {
	const struct address_space *space;
	const struct module *unknown; // For addresses that the space lacks.
	struct mapping mapping;
};

void site_cache_init(struct site_cache *cache, struct symcache *shared);
void site_cache_deinit(struct site_cache *cache);

void site_cache_find_mapping(struct site_cache *cache, struct code_context *context,
			     uint64_t address);
struct cached_site *site_cache_add(struct site_cache *cache, const struct module *module,
				   uint64_t offset, bool is_return_address, uint32_t hash);

struct site_key {
	const struct cached_site *sites;
	const struct module *module;
	uint64_t offset;
	bool is_return_address;
};

static inline bool site_key_matches(const void *data, uint32_t item)
{
	const struct site_key *key = data;
	const struct cached_site *site = &key->sites[item];
	return site->offset == key->offset && site->module == key->module &&
	       site->is_return_address == key->is_return_address;
}

static inline const struct mapping *
site_cache_mapping(struct site_cache *cache, struct code_context *context, uint64_t address)
{
	const struct mapping *mapping = &context->mapping;
	if (address - mapping->start >= mapping->end - mapping->start)
		site_cache_find_mapping(cache, context, address);
	return mapping;
}

static inline bool site_cache_is_mapped(struct site_cache *cache, struct code_context *context,
					uint64_t address)
{
	return site_cache_mapping(cache, context, address)->module != context->unknown;
}

// The result holds until the next lookup.
static inline struct cached_site *site_cache_find(struct site_cache *cache,
						  struct code_context *context, uint64_t address,
						  bool is_return_address)
{
	// A call may be the last instruction of its mapping.
	const struct mapping *mapping =
		site_cache_mapping(cache, context, address - is_return_address);
	struct site_key key = { cache->sites.items, mapping->module, address - mapping->bias,
				is_return_address };
	uint32_t hash = hash_u64(key.offset + (uintptr_t)key.module);
	uint32_t item = hash_index_find(&cache->index, hash, site_key_matches, &key);
	if (G_LIKELY(item != HASH_INDEX_ABSENT))
		return &cache->sites.items[item];
	return site_cache_add(cache, key.module, key.offset, is_return_address, hash);
}

static inline struct unwind_rule site_cache_rule(struct site_cache *cache, struct cached_site *site)
{
	if (G_UNLIKELY(!site->rule.kind))
		site->rule = symcache_rule(cache->shared, site->site);
	return site->rule;
}
