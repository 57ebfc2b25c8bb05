#include "profile/functions/renamed_binaries.h"

#include <string.h>

#include "profile/functions/identity.h"

// Only real functions and their own samples count, which all views have. So all match alike.
struct binary {
	const char *name;
	bool is_shared; // The other profile has the name too.
	uint64_t samples;
	GHashTable *functions; // From their names to their samples.
};

static void destroy_binary(void *data)
{
	struct binary *binary = data;
	g_hash_table_unref(binary->functions);
	g_free(binary);
}

static int compare_names(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

// Of struct binary, by name, and without their functions yet.
static GTree *binaries_of(const struct profile *profile)
{
	GTree *binaries = g_tree_new_full(compare_names, NULL, NULL, destroy_binary);
	for (uint32_t i = 0; i < profile->function_count; i++) {
		const char *name = module_lasting_name(profile->functions[i].module);
		if (g_tree_lookup(binaries, name))
			continue;
		struct binary *binary = g_new(struct binary, 1);
		*binary = (struct binary){ name,
					   .functions = g_hash_table_new(g_str_hash, g_str_equal) };
		g_tree_insert(binaries, (void *)name, binary);
	}
	return binaries;
}

static GPtrArray *unshared(GTree *binaries, GTree *others)
{
	GPtrArray *found = g_ptr_array_new();
	for (GTreeNode *node = g_tree_node_first(binaries); node; node = g_tree_node_next(node)) {
		struct binary *binary = g_tree_node_value(node);
		binary->is_shared = g_tree_lookup(others, binary->name);
		if (!binary->is_shared)
			g_ptr_array_add(found, binary);
	}
	return found;
}

static void add_function(struct binary *binary, struct profile_function function, size_t samples)
{
	function.name = profile_function_plain_name(&function);
	const char *name = function_identity(&function, SAME_ACROSS_BUILDS).name;
	if (name)
		g_hash_table_insert(binary->functions, (void *)name,
				    GSIZE_TO_POINTER(samples + GPOINTER_TO_SIZE(g_hash_table_lookup(
								       binary->functions, name))));
}

// In a binary that only calls others, each function counts as one sample.
static void add_functions(const struct profile *profile, GTree *binaries)
{
	size_t *samples = g_new0(size_t, profile->function_count);
	for (size_t i = 0; i < profile->entry_count; i++)
		samples[profile_real_function(profile, profile->entries[i]->labels.leaf)] +=
			profile->entries[i]->samples;
	struct binary **owners = g_new(struct binary *, profile->function_count);
	g_autoptr(GHashTable) sampled = g_hash_table_new(NULL, NULL);
	for (uint32_t i = 0; i < profile->function_count; i++) {
		owners[i] =
			g_tree_lookup(binaries, module_lasting_name(profile->functions[i].module));
		if (samples[i])
			g_hash_table_add(sampled, owners[i]);
	}
	for (uint32_t i = 0; i < profile->function_count; i++) {
		size_t weight = g_hash_table_contains(sampled, owners[i])
					? samples[i]
					: !profile->functions[i].is_inlined;
		owners[i]->samples += weight;
		if (weight && !owners[i]->is_shared)
			add_function(owners[i], profile->functions[i], weight);
	}
	g_free(owners);
	g_free(samples);
}

// How many of `binary`'s samples are in functions that `other` has too.
static uint64_t shared_samples(const struct binary *binary, const struct binary *other)
{
	uint64_t sum = 0;
	GHashTableIter functions;
	void *name, *samples;
	g_hash_table_iter_init(&functions, binary->functions);
	while (g_hash_table_iter_next(&functions, &name, &samples))
		if (g_hash_table_contains(other->functions, name))
			sum += GPOINTER_TO_SIZE(samples);
	return sum;
}

static struct binary *best_match(const struct binary *binary, const GPtrArray *candidates)
{
	struct binary *best = NULL;
	uint64_t most = binary->samples / 2;
	for (unsigned i = 0; i < candidates->len; i++) {
		uint64_t shared = shared_samples(binary, candidates->pdata[i]);
		if (shared > most) {
			most = shared;
			best = candidates->pdata[i];
		}
	}
	return best;
}

GHashTable *renamed_binaries(const struct profile *baseline, const struct profile *profile)
{
	GHashTable *matches = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GTree) before = binaries_of(baseline), after = binaries_of(profile);
	g_autoptr(GPtrArray) gone = unshared(before, after), come = unshared(after, before);
	if (!gone->len || !come->len)
		return matches;
	add_functions(baseline, before);
	add_functions(profile, after);
	for (unsigned i = 0; i < come->len; i++) {
		const struct binary *binary = come->pdata[i];
		struct binary *best = best_match(binary, gone);
		if (best) {
			g_hash_table_insert(matches, (void *)binary->name, (void *)best->name);
			g_ptr_array_remove(gone, best);
		}
	}
	return matches;
}
