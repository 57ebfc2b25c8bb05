#include "merge/symbolize.h"

#include "base/containers/hash_index.h"
#include "base/vector.h"
#include "profile/functions/identity.h"
#include "profile/sum/usage.h"

#define SITES_PER_TASK 1024
#define PARTITION_COUNT 64
#define NO_PARTITION UINT8_MAX

// The sites of some real functions. All that is inlined into those is in the same partition, so
// partitions number their functions on their own.
struct partition {
	_Alignas(CACHE_LINE) VECTOR(const struct site *) sites;
	size_t frame_count;
	struct arena arena; // Holds the frames, until the profile takes it.
	struct profile_frame *frames;
	VECTOR(struct profile_function) functions;
	uint32_t first_function; // In the profile.
};

// A task writes only its own partition, and the locations of that partition's sites.
struct symbolizer {
	struct symcache *cache, *map_cache;
	struct profile *profile;
	struct profile_usage usage;
	const struct site **sites; // By id; NULL for those that are not used.
	uint8_t *partition_of;	   // By site id.
	struct partition partitions[PARTITION_COUNT];
};

static void list_sites(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct symbolizer *symbolizer = context;
	FOR_EACH_IN_TASK (id, task, SITES_PER_TASK, symbolizer->profile->location_count) {
		const struct site *site = symcache_site_with_id(symbolizer->cache, (uint32_t)id);
		// A later cut of stacks may need the gap.
		bool is_used = site->module &&
			       (symbolizer->usage.locations[id] || site->module == module_gap());
		symbolizer->sites[id] = is_used ? site : NULL;
	}
}

static void find_used_sites(struct pool *pool, struct symbolizer *symbolizer)
{
	struct profile *profile = symbolizer->profile;
	profile->location_count = symcache_site_id_limit(symbolizer->cache);
	symbolizer->sites = g_new(const struct site *, profile->location_count);
	symbolizer->usage = profile_usage_find(pool, profile, profile->needs | NEEDS_STACKS);
	pool_for(pool, pool_task_count(profile->location_count, SITES_PER_TASK), list_sites,
		 symbolizer);
	profile_usage_deinit(&symbolizer->usage);
}

static bool is_for_map_cache(const struct symbolizer *symbolizer, const struct site *site)
{
	return symbolizer->map_cache && site->module->kind == MODULE_ANONYMOUS;
}

static const struct site_names *look_up(const struct symbolizer *symbolizer,
					const struct site *site)
{
	struct symcache *cache = symbolizer->map_cache;
	if (!is_for_map_cache(symbolizer, site))
		return symcache_names(symbolizer->cache, site);
	return symcache_names(cache, symcache_site_in(cache, symbolizer->cache, site));
}

static void prepare_names(const struct symbolizer *symbolizer)
{
	uint32_t count = symbolizer->profile->location_count;
	g_autofree const struct site **sites =
		symbolizer->map_cache ? g_new(const struct site *, count) : NULL;
	for (uint32_t id = 0; sites && id < count; id++) {
		const struct site *site = symbolizer->sites[id];
		sites[id] = site && !is_for_map_cache(symbolizer, site) ? site : NULL;
	}
	symcache_prepare_names(symbolizer->cache, sites ?: symbolizer->sites, count);
}

static struct site_names names_of(const struct symbolizer *symbolizer, const struct site *site)
{
	static const struct source_frame nameless;
	struct site_names names = { .frames = &nameless, .frame_count = 1 };
	if (symbolizer->profile->needs & NEEDS_SYMBOLS)
		names = *look_up(symbolizer, site);
	if (!names.frames[names.frame_count - 1].name) {
		names.symbol_offset = site->offset;
		names.symbol_size = 0;
	}
	return names;
}

static uint32_t hash_place(const struct module *module, uint64_t offset)
{
	return hash_u64((uintptr_t)module + offset);
}

struct function_key {
	const struct partition *partition;
	struct profile_function function;
};

static bool function_matches(const void *data, uint32_t item)
{
	const struct function_key *key = data;
	return functions_are_same(&key->function, &key->partition->functions.items[item],
				  SAME_CODE);
}

static uint32_t number_function(struct partition *partition, struct hash_index *index,
				struct profile_function function)
{
	struct function_identity identity = function_identity(&function, SAME_CODE);
	uint32_t hash = function_identity_hash(&identity);
	struct function_key key = { partition, function };
	uint32_t number = hash_index_find(index, hash, function_matches, &key);
	if (number == HASH_INDEX_ABSENT) {
		*VECTOR_PUSH(&partition->functions) = function;
		return hash_index_add(index, hash);
	}
	// Overloads are one function, and the order of their sites must not decide.
	struct profile_function *known = &partition->functions.items[number];
	known->start_line = MAX(known->start_line, function.start_line);
	return number;
}

static void gather_sites(struct symbolizer *symbolizer, size_t number)
{
	const struct profile *profile = symbolizer->profile;
	struct partition *partition = &symbolizer->partitions[number];
	const uint8_t *first = symbolizer->partition_of, *end = first + profile->location_count;
	for (const uint8_t *at = first; (at = memchr(at, (int)number, (size_t)(end - at))); at++) {
		*VECTOR_PUSH(&partition->sites) = symbolizer->sites[at - first];
		partition->frame_count += profile->locations[at - first].frame_count;
	}
}

static void make_locations(void *context, size_t number, unsigned worker G_GNUC_UNUSED)
{
	struct symbolizer *symbolizer = context;
	struct partition *partition = &symbolizer->partitions[number];
	gather_sites(symbolizer, number);
	if (!partition->sites.count)
		return;
	struct hash_index index;
	hash_index_init(&index, partition->frame_count);
	struct profile_frame *frames = partition->frames =
		ARENA_NEW(&partition->arena, struct profile_frame, partition->frame_count);
	for (size_t i = 0; i < partition->sites.count; i++) {
		const struct site *site = partition->sites.items[i];
		struct site_names names = names_of(symbolizer, site);
		symbolizer->profile->locations[site->id] =
			(struct profile_location){ site->module, site->offset, frames,
						   names.frame_count };
		for (uint32_t level = 0; level < names.frame_count; level++) {
			const struct source_frame *frame = &names.frames[level];
			struct profile_function function = {
				.module = site->module,
				.name = frame->name,
				.offset = names.symbol_offset,
				.size = names.symbol_size,
				.is_inlined = level + 1 < names.frame_count,
				.start_line = frame->start_line,
				.declaration = frame->declaration,
			};
			*frames++ = (struct profile_frame){ number_function(partition, &index,
									    function),
							    frame->line, frame->file };
		}
	}
	hash_index_deinit(&index);
}

static void publish_functions(void *context, size_t number, unsigned worker G_GNUC_UNUSED)
{
	struct symbolizer *symbolizer = context;
	struct partition *partition = &symbolizer->partitions[number];
	for (size_t i = 0; i < partition->frame_count; i++)
		partition->frames[i].function += partition->first_function;
	for (size_t i = 0; i < partition->functions.count; i++)
		symbolizer->profile->functions[partition->first_function + i] =
			partition->functions.items[i];
	g_free(partition->functions.items);
	g_free(partition->sites.items);
}

static void measure_sites(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct symbolizer *symbolizer = context;
	struct profile *profile = symbolizer->profile;
	FOR_EACH_IN_TASK (id, task, SITES_PER_TASK, profile->location_count) {
		const struct site *site = symbolizer->sites[id];
		profile->locations[id] = (struct profile_location){ 0 };
		symbolizer->partition_of[id] = NO_PARTITION;
		if (!site)
			continue;
		struct site_names names = names_of(symbolizer, site);
		profile->locations[id].frame_count = names.frame_count;
		symbolizer->partition_of[id] = hash_place(site->module, names.symbol_offset) /
					       (UINT32_MAX / PARTITION_COUNT + 1);
	}
}

static void share_out(struct pool *pool, struct symbolizer *symbolizer)
{
	struct profile *profile = symbolizer->profile;
	profile->locations =
		ARENA_NEW(&profile->arena, struct profile_location, profile->location_count);
	symbolizer->partition_of = g_new(uint8_t, (size_t)profile->location_count + 1);
	pool_for(pool, pool_task_count(profile->location_count, SITES_PER_TASK), measure_sites,
		 symbolizer);
}

void symbolize(struct pool *pool, struct symcache *cache, struct symcache *map_cache,
	       struct profile *profile)
{
	struct symbolizer symbolizer = { .cache = cache,
					 .map_cache = map_cache,
					 .profile = profile };
	find_used_sites(pool, &symbolizer);
	if (profile->needs & NEEDS_SYMBOLS)
		prepare_names(&symbolizer);
	share_out(pool, &symbolizer);
	pool_for(pool, PARTITION_COUNT, make_locations, &symbolizer);
	g_free(symbolizer.partition_of);
	g_free(symbolizer.sites);
	for (struct partition *partition = symbolizer.partitions;
	     partition < symbolizer.partitions + PARTITION_COUNT; partition++) {
		arena_adopt(&profile->arena, &partition->arena);
		partition->first_function = profile->function_count;
		profile->function_count += (uint32_t)partition->functions.count;
	}
	profile->functions =
		ARENA_NEW(&profile->arena, struct profile_function, profile->function_count);
	pool_for(pool, PARTITION_COUNT, publish_functions, &symbolizer);
}
