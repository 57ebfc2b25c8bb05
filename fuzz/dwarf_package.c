// Reads the input as every section of a DWARF package at once, and takes one unit out of it.
#include <glib.h>

#include "symcache/dwarf/packaged_unit.h"

#define ID 0x1122334455667788

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes input = { data, size }, parts[PART_COUNT] = { input, input, input, input };
	if (!packaged_unit_find(input, ID, parts))
		return 0;
	size_t entries_size = parts[PART_ENTRIES].size;
	void *changed = packaged_unit_make_plain(parts, ID, 0x1000);
	g_assert_cmpuint(parts[PART_ENTRIES].size, ==, entries_size);
	// The sanitizer checks that all of each part can be read.
	for (size_t i = 0; i < PART_COUNT; i++)
		g_free(g_memdup2(parts[i].data, parts[i].size));
	g_free(changed);
	return 0;
}
