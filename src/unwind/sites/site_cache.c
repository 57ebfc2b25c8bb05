#include "unwind/sites/site_cache.h"

#include "base/pages.h"
#include "unwind/code/late_table.h"

#define FIRST_SLOT_COUNT 512
// Addresses this close together share a slot of the mapping cache.
#define MAPPING_SLOT_SHIFT 16

static void make_slots(struct site_cache *cache, size_t count)
{
	cache->slots = pages_alloc_zeroed(count * sizeof(*cache->slots));
	cache->mask = (uint32_t)(count - 1);
}

static void destroy_code_kind(void *data)
{
	struct code_kind *kind = data;
	g_free(kind->searched.blocks.items);
	g_free(kind);
}

void site_cache_init(struct site_cache *cache, struct symcache *shared)
{
	*cache = (struct site_cache){
		.shared = shared,
		.code_kinds = g_hash_table_new_full(NULL, NULL, NULL, destroy_code_kind),
	};
	make_slots(cache, FIRST_SLOT_COUNT);
}

void site_cache_deinit(struct site_cache *cache)
{
	g_free(cache->slots);
	g_hash_table_unref(cache->code_kinds);
	g_free(cache->facts.items);
	g_free(cache->decoded);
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

static struct cached_site *place(struct site_cache *cache, struct cached_site site)
{
	struct cached_site *slot =
		site_cache_slot(cache, site.module, site.offset, site.is_return_address);
	*slot = site;
	return slot;
}

static void grow(struct site_cache *cache)
{
	size_t count = (size_t)cache->mask + 1;
	g_autofree struct cached_site *old = cache->slots;
	bool is_small = 4 * count * sizeof(*old) <= HUGE_PAGE_SIZE;
	make_slots(cache, (is_small ? 4 : 2) * count);
	for (size_t i = 0; i < count; i++)
		if (old[i].module)
			place(cache, old[i]);
}

struct cached_site *site_cache_add(struct site_cache *cache, const struct module *module,
				   uint64_t offset, bool is_return_address)
{
	if (cache->count++ > cache->mask / 2)
		grow(cache);
	const struct site *site = symcache_site(cache->shared, module, offset, is_return_address);
	return place(cache, (struct cached_site){ .module = module,
						  .offset = offset,
						  .site = site,
						  .id = site->id,
						  .is_return_address = is_return_address });
}

struct code_kind *site_cache_code_kind(struct site_cache *cache, const struct module *module)
{
	struct code_kind *kind = g_hash_table_lookup(cache->code_kinds, module);
	if (kind)
		return kind;
	struct code_place place = { 0 };
	symcache_place(cache->shared, module, 0, &place);
	kind = g_new0(struct code_kind, 1);
	kind->arch = arch_of(place.elf_machine);
	kind->is_go = symcache_is_go(cache->shared, module);
	g_hash_table_insert(cache->code_kinds, (void *)module, kind);
	return kind;
}

static const uint8_t kind_for_caller[] = {
	[CALLER_INTERRUPTED] = RULE_GENERAL,
	[CALLER_GONE] = RULE_OUTERMOST,
	[CALLER_ON_OTHER_STACK] = RULE_ON_OTHER_STACK,
	[CALLER_MADE_UP] = RULE_GENERAL,
};

struct unwind_rule site_cache_load_rule(struct site_cache *cache, const struct site *site)
{
	struct code_kind *kind = site_cache_code_kind(cache, site->module);
	struct unwind_rule rule = symcache_rule(cache->shared, site);
	if (rule.caller)
		rule.kind = kind_for_caller[rule.caller];
	if (!kind->arch || rule.caller)
		return rule;
	rule = stack_switch_correct_rule(cache->shared, kind->arch, &kind->searched, site, rule);
	return table_is_late(cache->shared, kind->arch, site, rule)
		       ? (struct unwind_rule){ .kind = RULE_NO_CFI }
		       : rule;
}
