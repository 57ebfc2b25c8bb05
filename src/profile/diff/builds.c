#include "profile/diff/builds.h"

#include "base/code/frame_kind.h"
#include "base/containers/intern.h"
#include "profile/functions/identity.h"

// Modules that a view cannot tell apart.
struct family {
	const struct module *first;
	bool has_several_builds;
};

// Equal names of one binary in a sum, with tags or without, have equal addresses.
struct function_key {
	const char *name;
	const char *holder; // Of an inlined function: the name of the real one.
	uint32_t family, is_inlined;
};

static void find_holders(const struct profile *profile, struct function_key *keys)
{
	for (uint32_t i = 0; i < profile->location_count; i++) {
		const struct profile_location *location = &profile->locations[i];
		const char *name = profile->functions[profile_real_function(profile, i)].name;
		for (uint32_t j = 0; j + 1 < location->frame_count; j++) {
			// A foreign profile has one inlined function for all of its holders.
			const char **holder = &keys[location->frames[j].function].holder;
			if (*holder != name && g_strcmp0(name, *holder) > 0)
				*holder = name;
		}
	}
}

// Returns the families, for g_free().
static struct family *find_families(const struct profile *profile, struct function_key *keys,
				    struct arena *scratch)
{
	struct family *families = g_new0(struct family, profile->function_count);
	struct intern_table names;
	intern_table_init(&names, scratch);
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const struct module *module = profile->functions[i].module;
		struct function_identity identity =
			function_identity(&profile->functions[i], SAME_FUNCTION);
		g_autofree char *name =
			g_strconcat(identity.in_guest ? "guest " : "host ", identity.binary, NULL);
		keys[i].family = intern_string(&names, name);
		keys[i].name = identity.name;
		keys[i].is_inlined = identity.is_inlined;
		struct family *family = &families[keys[i].family];
		family->first = family->first ?: module;
		family->has_several_builds |= family->first != module;
	}
	intern_table_deinit(&names);
	return families;
}

static bool comes_before(const struct profile_function *a, const struct profile_function *b)
{
	int order = a->module == b->module ? 0 : module_compare(a->module, b->module);
	return (order ?: COMPARE(a->offset, b->offset) ?: COMPARE(a->size, b->size)) < 0;
}

// Returns, for g_free(), the function that stands in for each.
static uint32_t *choose_stand_ins(const struct profile *profile)
{
	uint32_t count = profile->function_count;
	struct arena scratch = { 0 };
	g_autofree struct function_key *keys = g_new0(struct function_key, count);
	find_holders(profile, keys);
	g_autofree struct family *families = find_families(profile, keys, &scratch);

	struct intern_table distinct;
	intern_table_init(&distinct, &scratch);
	uint32_t *least = ARENA_NEW(&scratch, uint32_t, count);
	uint32_t *chosen = g_new(uint32_t, count);
	for (uint32_t i = 0; i < count; i++) {
		const struct profile_function *function = &profile->functions[i];
		size_t known = distinct.all.count;
		chosen[i] = intern(&distinct, &keys[i], sizeof(keys[i]));
		if (chosen[i] == known ||
		    comes_before(function, &profile->functions[least[chosen[i]]]))
			least[chosen[i]] = i;
	}
	for (uint32_t i = 0; i < count; i++) {
		// Generated code goes by its name anyway, and must keep its tiers.
		bool joins = keys[i].name && families[keys[i].family].has_several_builds &&
			     frame_kind_of(profile->functions[i].module) != FRAME_GENERATED;
		chosen[i] = joins ? least[chosen[i]] : i;
	}
	intern_table_deinit(&distinct);
	arena_deinit(&scratch);
	return chosen;
}

void profile_join_builds(struct profile *profile)
{
	g_autofree uint32_t *stand_ins = choose_stand_ins(profile);
	for (uint32_t i = 0; i < profile->location_count; i++) {
		struct profile_frame *frames = (struct profile_frame *)profile->locations[i].frames;
		for (uint32_t j = 0; j < profile->locations[i].frame_count; j++)
			frames[j].function = stand_ins[frames[j].function];
	}
}
