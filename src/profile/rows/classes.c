#include "profile/rows/classes.h"

#include "base/containers/hash_index.h"
#include "base/search.h"
#include "base/vector.h"

#define BATCH 4096

// Items are first told apart within their batch, which leaves few to compare across batches.
struct distinct {
	const struct key_value *values;
	uint32_t hash;
	uint32_t class;
};

struct batch {
	VECTOR(struct distinct) distinct;
	struct arena arena;
};

struct classifying {
	size_t count;
	unsigned width;
	item_values *values_of;
	const void *context;
	uint32_t *classes;
	struct batch *batches;
	size_t batch_count;
};

struct probe {
	const struct distinct *known;
	const struct key_value *values;
	unsigned width;
};

static bool has_values(const void *key, uint32_t item)
{
	const struct probe *probe = key;
	for (unsigned i = 0; i < probe->width; i++)
		if (key_value_compare(&probe->values[i], &probe->known[item].values[i]) != 0)
			return false;
	return true;
}

static void classify_batch(void *context, size_t number, G_GNUC_UNUSED unsigned worker)
{
	struct classifying *all = context;
	struct batch batch = { 0 };
	struct hash_index index;
	hash_index_init(&index, 0);
	FOR_EACH_IN_TASK (item, number, BATCH, all->count) {
		struct key_value values[MOST_SORT_KEYS];
		all->classes[item] = NO_CLASS;
		if (!all->values_of(all->context, item, values))
			continue;
		uint32_t hash = 0;
		for (unsigned i = 0; i < all->width; i++)
			hash = hash_u64(hash + key_value_hash(&values[i]));
		struct probe probe = { batch.distinct.items, values, all->width };
		uint32_t found = hash_index_find(&index, hash, has_values, &probe);
		if (found == HASH_INDEX_ABSENT) {
			found = hash_index_add(&index, hash);
			*VECTOR_PUSH(&batch.distinct) =
				(struct distinct){ arena_copy(&batch.arena, values,
							      all->width * sizeof(*values)),
						   hash, (uint32_t)item };
		}
		all->classes[item] = found;
	}
	hash_index_deinit(&index);
	all->batches[number] = batch;
}

static void join_partition(void *context, size_t partition, G_GNUC_UNUSED unsigned worker)
{
	struct classifying *all = context;
	VECTOR(struct distinct) known = { 0 };
	struct hash_index index;
	hash_index_init(&index, 0);
	for (struct batch *batch = all->batches; batch < all->batches + all->batch_count; batch++) {
		for (size_t i = 0; i < batch->distinct.count; i++) {
			struct distinct *one = &batch->distinct.items[i];
			if (partition_of(one->hash) != partition)
				continue;
			struct probe probe = { known.items, one->values, all->width };
			uint32_t found = hash_index_find(&index, one->hash, has_values, &probe);
			if (found < known.count) {
				one->class = known.items[found].class;
			} else {
				hash_index_add(&index, one->hash);
				*VECTOR_PUSH(&known) = *one;
			}
		}
	}
	hash_index_deinit(&index);
	g_free(known.items);
}

static void finish_batch(void *context, size_t number, G_GNUC_UNUSED unsigned worker)
{
	struct classifying *all = context;
	struct batch *batch = &all->batches[number];
	FOR_EACH_IN_TASK (item, number, BATCH, all->count)
		if (all->classes[item] != NO_CLASS)
			all->classes[item] = batch->distinct.items[all->classes[item]].class;
	g_free(batch->distinct.items);
	arena_deinit(&batch->arena);
}

uint32_t *classify_items(struct pool *pool, size_t count, unsigned width, item_values *values_of,
			 const void *context)
{
	size_t batch_count = pool_task_count(count, BATCH);
	g_autofree struct batch *batches = g_new(struct batch, batch_count);
	struct classifying all = {
		count, width, values_of, context, g_new(uint32_t, count), batches, batch_count,
	};
	pool_for(pool, batch_count, classify_batch, &all);
	pool_for(pool, batch_count > 1 ? PARTITIONS : 0, join_partition, &all);
	pool_for(pool, batch_count, finish_batch, &all);
	return all.classes;
}

struct site_classifying {
	struct site_classes *classes;
	site_values *values_of;
	const void *context;
	const uint32_t *of_function;
};

// Self time has the line of the instruction, whichever function it goes to.
static struct code_site site_in(const struct site_classes *classes, size_t location, uint32_t slot)
{
	const struct profile_location *place = &classes->profile->locations[location];
	uint32_t self = classes->self_is_inline ? 0 : place->frame_count - 1;
	uint32_t function = place->frames[slot ? slot - 1 : self].function;
	const struct profile_frame *line = &place->frames[slot ? slot - 1 : 0];
	return (struct code_site){ &classes->profile->functions[function], place->offset,
				   line->file, line->line };
}

struct code_site site_classes_example(const struct site_classes *classes, uint32_t class)
{
	const struct profile *profile = classes->profile;
	if (classes->by_function)
		return (struct code_site){ .function = &profile->functions[class] };
	size_t location = PARTITION_POINT(at, 0, profile->location_count,
					  classes->first_slot[at + 1] <= class);
	return site_in(classes, location, class - classes->first_slot[location]);
}

static bool values_of_site(const void *context, size_t item, struct key_value *values)
{
	const struct site_classifying *all = context;
	struct code_site site = site_classes_example(all->classes, (uint32_t)item);
	all->values_of(all->context, &site, values);
	return true;
}

static void spread_over_slots(void *context, size_t batch, G_GNUC_UNUSED unsigned worker)
{
	const struct site_classifying *all = context;
	const struct site_classes *classes = all->classes;
	const struct profile *profile = classes->profile;
	FOR_EACH_IN_TASK (at, batch, BATCH, profile->location_count) {
		uint32_t first = classes->first_slot[at];
		for (uint32_t slot = first; slot < classes->first_slot[at + 1]; slot++) {
			struct code_site site = site_in(classes, at, slot - first);
			classes->of_slot[slot] =
				all->of_function[site.function - profile->functions];
		}
	}
}

void site_classes_fill(struct site_classes *classes, struct pool *pool, unsigned width,
		       site_values *values_of, const void *context)
{
	const struct profile *profile = classes->profile;
	classes->first_slot = g_new(uint32_t, (size_t)profile->location_count + 1);
	uint32_t slots = 0;
	for (uint32_t at = 0; at < profile->location_count; at++) {
		classes->first_slot[at] = slots;
		slots += profile->locations[at].module ? profile->locations[at].frame_count + 1 : 0;
	}
	classes->first_slot[profile->location_count] = slots;
	classes->limit = classes->by_function ? profile->function_count : slots;

	struct site_classifying all = { classes, values_of, context, NULL };
	g_autofree uint32_t *found =
		classify_items(pool, classes->limit, width, values_of_site, &all);
	if (!classes->by_function) {
		classes->of_slot = TAKE(found);
		return;
	}
	all.of_function = found;
	classes->of_slot = g_new(uint32_t, slots);
	pool_for(pool, pool_task_count(profile->location_count, BATCH), spread_over_slots, &all);
}

void site_classes_deinit(struct site_classes *classes)
{
	g_free(classes->first_slot);
	g_free(classes->of_slot);
}
