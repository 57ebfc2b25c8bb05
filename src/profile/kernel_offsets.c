#include "profile/kernel_offsets.h"

#include <string.h>

// Old versions of perf let the kernel's mapping take in all that follows it. An offset to a part
// that KASLR does not move would be as telling as an address.
#define MOST_CODE_BYTES ((uint64_t)64 << 20)

// The upper half of a 64-bit machine's addresses, but for small negative numbers such as -errno.
#define FIRST_KERNEL_POINTER 0xff00000000000000
#define LAST_KERNEL_POINTER 0xffffffffff000000
#define BLANKED_POINTER "[pointer]"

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

static bool is_pointer_value(uint64_t value)
{
	return value >= FIRST_KERNEL_POINTER && value < LAST_KERNEL_POINTER;
}

// Formats print a pointer in hex, with or without "0x", or as a decimal number.
static bool is_kernel_pointer(const char *word, size_t length)
{
	if (length < 16 || length > 20)
		return false;
	char *end;
	uint64_t value = g_ascii_strtoull(word, &end, length == 20 ? 10 : 16);
	return end == word + length && is_pointer_value(value);
}

static void blank_pointers(const char *text, GString *out)
{
	while (*text) {
		size_t length = 0;
		while (g_ascii_isalnum(text[length]))
			length++;
		length = MAX(length, 1);
		if (is_kernel_pointer(text, length))
			g_string_append(out, BLANKED_POINTER);
		else
			g_string_append_len(out, text, (gssize)length);
		text += length;
	}
}

static void blank_column(struct profile *profile, unsigned column)
{
	g_autoptr(GString) blanked = g_string_new(NULL);
	for (uint32_t set = 0; set < profile->label_set_count; set++) {
		struct label_value *value = &profile_label_set(profile, set)[column];
		if (is_pointer_value(value->number))
			*value = (struct label_value){ .text = value->text ?: BLANKED_POINTER };
		if (!value->text)
			continue;
		blank_pointers(value->text, g_string_truncate(blanked, 0));
		if (strcmp(blanked->str, value->text) != 0)
			value->text = arena_strdup(&profile->arena, blanked->str);
	}
}

void profile_use_kernel_offsets(struct profile *profile)
{
	rebase_code(profile);
	for (unsigned column = 0; column < profile->columns.count; column++)
		if (profile->columns.rows[column]->may_hold_kernel_pointers)
			blank_column(profile, column);
}
