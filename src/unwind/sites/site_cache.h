// One worker's way from a run-time address to its site and unwind rule: flat tables in front of the
// address spaces and the shared symcache.
#pragma once

#include "base/arena.h"
#include "base/containers/hash_index.h"
#include "base/vector.h"
#include "ingest/timeline/address_space.h"
#include "symcache/symcache.h"
#include "unwind/code/stack_switch.h"

#define MAPPING_SLOTS 512

// Whether a function has set the frame pointer at a site. Only recorded chains ask.
enum frame_state {
	FRAME_UNEXAMINED,
	FRAME_KEPT, // Or nothing says otherwise.
	FRAME_ABSENT,
	// In a missing file, or of an unknown compiler: kept, unless the next call is suspect.
	FRAME_BELIEVED,
	FRAME_DOUBTFUL,	      // A call in generated code whose compiler may keep none.
	FRAME_POINTER_REUSED, // It has no frame, and may have put anything in that register.
	FRAME_LEFT_BEHIND,    // It has no frame, and has left the stack of its callers.
	FRAME_DOUBLED, // The register points at a second record, which has no return address.
	FRAME_LAST,    // Beyond it is another stack: a switch's target, or a fiber's maker.
};

struct cached_site {
	const struct module *module; // NULL in a free slot.
	uint64_t offset;
	const struct site *site;
	struct unwind_rule rule; // Its kind is 0 until it is asked for.
	uint32_t id : 27, is_return_address : 1;
	uint32_t frame : 4; // An enum frame_state.
};

struct site_cache {
	struct symcache *shared;
	// Open addressing, at most half full. Unlike in a hash_index, the slots hold the items: the
	// samples push this table out of the CPU's caches, and so a lookup waits only once.
	struct cached_site *slots;
	uint32_t mask, count;
	struct cached_mapping {
		uint64_t serial;
		struct mapping mapping;
	} mappings[MAPPING_SLOTS];
	uint64_t lookups, mapping_misses;
	VECTOR(struct code_facts *) facts; // By site id; NULL until they are asked for.
	struct decoded_slot *decoded;	   // NULL until code without a table is met.
	GHashTable *code_kinds;		   // By module.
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
				   uint64_t offset, bool is_return_address);

struct code_kind {
	const struct arch *arch; // NULL if no file of a CPU that we know holds the code.
	bool is_go;
	struct searched_code searched;
};

struct code_kind *site_cache_code_kind(struct site_cache *cache, const struct module *module);
struct unwind_rule site_cache_load_rule(struct site_cache *cache, const struct site *site);

static inline uint32_t site_hash(const struct module *module, uint64_t offset)
{
	return hash_u64(offset + (uintptr_t)module);
}

// The site's slot, or the free one where it would go.
static inline struct cached_site *site_cache_slot(const struct site_cache *cache,
						  const struct module *module, uint64_t offset,
						  bool is_return_address)
{
	for (uint32_t at = site_hash(module, offset);; at++) {
		struct cached_site *slot = &cache->slots[at & cache->mask];
		if (G_LIKELY(slot->offset == offset && slot->module == module &&
			     slot->is_return_address == is_return_address) ||
		    !slot->module)
			return slot;
	}
}

static inline void site_cache_prefetch(const struct site_cache *cache, const struct module *module,
				       uint64_t offset)
{
	const struct cached_site *slot = &cache->slots[site_hash(module, offset) & cache->mask];
	prefetch(slot);
	prefetch((const char *)(slot + 1) - 1);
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

// The results of these hold until the next lookup.
static inline struct cached_site *site_cache_at(struct site_cache *cache,
						const struct module *module, uint64_t offset,
						bool is_return_address)
{
	struct cached_site *slot = site_cache_slot(cache, module, offset, is_return_address);
	return G_LIKELY(slot->module) ? slot
				      : site_cache_add(cache, module, offset, is_return_address);
}

static inline struct cached_site *site_cache_gap(struct site_cache *cache)
{
	return site_cache_at(cache, module_gap(), 0, false);
}

static inline struct cached_site *site_cache_find(struct site_cache *cache,
						  struct code_context *context, uint64_t address,
						  bool is_return_address)
{
	// A call may be the last instruction of its mapping.
	const struct mapping *mapping =
		site_cache_mapping(cache, context, address - is_return_address);
	return site_cache_at(cache, mapping->module, address - mapping->bias, is_return_address);
}

static inline struct unwind_rule site_cache_rule(struct site_cache *cache, struct cached_site *site)
{
	if (G_UNLIKELY(!site->rule.kind))
		site->rule = site_cache_load_rule(cache, site->site);
	return site->rule;
}
