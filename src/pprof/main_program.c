#include "pprof/main_program.h"

#include "base/vector.h"

struct candidate {
	const struct module *module;
	uint64_t samples;
	const struct profile_entry *last_counted;
};

static bool may_be_program(const struct module *module)
{
	return module->kind == MODULE_FILE && !module->in_kernel &&
	       !g_str_has_suffix(module->short_name, ".so") && !strstr(module->short_name, ".so.");
}

static void count(struct candidate *candidate, const struct profile_entry *entry)
{
	if (candidate->last_counted != entry)
		candidate->samples += entry->samples;
	candidate->last_counted = entry;
}

const struct module *profile_main_program(const struct profile *profile)
{
	VECTOR(struct candidate) candidates = { 0 };
	*VECTOR_PUSH(&candidates) = (struct candidate){ 0 }; // Stands for all other code.
	uint32_t *of_location = g_new0(uint32_t, profile->location_count + 1);
	for (uint32_t i = 0; i < profile->location_count; i++) {
		const struct module *module = profile->locations[i].module;
		if (i && module == profile->locations[i - 1].module) {
			of_location[i] = of_location[i - 1];
		} else if (may_be_program(module)) {
			of_location[i] = (uint32_t)candidates.count;
			*VECTOR_PUSH(&candidates) = (struct candidate){ .module = module };
		}
	}
	struct candidate *all = candidates.items;
	for (size_t i = 0; candidates.count > 2 && i < profile->entry_count; i++) {
		const struct profile_entry *entry = profile->entries[i];
		count(&all[of_location[entry->labels.leaf]], entry);
		for (uint32_t j = 0; j < entry->labels.depth; j++)
			count(&all[of_location[entry->stack[j]]], entry);
	}
	size_t best = candidates.count > 1;
	for (size_t i = 2; i < candidates.count; i++)
		best = all[i].samples > all[best].samples ? i : best;
	const struct module *program = all[best].module;
	g_free(of_location);
	g_free(all);
	return program;
}
