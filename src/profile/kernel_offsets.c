#include "profile/kernel_offsets.h"

#include "base/code/kernel_pointer.h"
#include "profile/blank_pointers.h"

// Old versions of perf let the kernel's mapping take in all that follows it. An offset to a part
// that KASLR does not move would be as telling as an address.
#define MOST_CODE_BYTES ((uint64_t)64 << 20)

struct rebaser {
	struct profile *profile;
	GHashTable *copies[2]; // From a module to its copy; by the copy's `is_rebased`.
};

static bool is_kernel_code(const struct module *module)
{
	return module->kind == MODULE_KERNEL || module->kind == MODULE_KERNEL_MODULE;
}

// A sample in user mode, too, can have an address in the kernel.
static bool is_kernel_address(const struct module *module, uint64_t offset)
{
	return is_kernel_code(module) || (module->kind == MODULE_UNKNOWN && module->in_kernel) ||
	       offset >= FIRST_KERNEL_POINTER;
}

static const struct module *copy_module(struct rebaser *rebaser, const struct module *module,
					bool is_rebased)
{
	struct module *copy = g_hash_table_lookup(rebaser->copies[is_rebased], module);
	if (!copy) {
		copy = arena_copy(&rebaser->profile->arena, module, sizeof(*module));
		copy->address = copy->size = 0;
		copy->is_rebased = is_rebased;
		g_hash_table_insert(rebaser->copies[is_rebased], (void *)module, copy);
	}
	return copy;
}

// `otherwise` is for an address that has no start to count from.
static void rebase(struct rebaser *rebaser, const struct module **module, uint64_t *offset,
		   uint64_t otherwise)
{
	const struct module *old = *module;
	if (!is_kernel_address(old, *offset))
		return;
	bool has_start = is_kernel_code(old) && module_start_is_known(old) &&
			 *offset - old->address < MOST_CODE_BYTES;
	*offset = has_start ? *offset - old->address : otherwise;
	if (is_kernel_code(old))
		*module = copy_module(rebaser, old, has_start);
}

static void rebase_code(struct profile *profile)
{
	struct rebaser rebaser = { profile,
				   { g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL) } };
	for (uint32_t i = 0; i < profile->location_count; i++) {
		struct profile_location *location = &profile->locations[i];
		if (!location->module)
			continue;
		const struct profile_function *function =
			&profile->functions[profile_real_function(profile, i)];
		uint64_t within = location->offset - function->offset;
		rebase(&rebaser, &location->module, &location->offset,
		       within < MIN(function->size, MOST_CODE_BYTES) ? within : 0);
	}
	for (uint32_t i = 0; i < profile->function_count; i++) {
		struct profile_function *function = &profile->functions[i];
		if (function->module->in_kernel) // The last symbol may reach to the end of memory.
			function->size = MIN(function->size, MOST_CODE_BYTES);
		rebase(&rebaser, &function->module, &function->offset, 0);
	}
	g_hash_table_unref(rebaser.copies[false]);
	g_hash_table_unref(rebaser.copies[true]);
}

void profile_use_kernel_offsets(struct profile *profile)
{
	profile_blank_pointers(profile);
	rebase_code(profile);
}
