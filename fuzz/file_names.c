// The header of a line table. The first byte picks the byte order, and whether the unit has a
// folder. The rest stands for .debug_line and for both sections of strings.
#include "symcache/dwarf/file_names.h"

#define MOST_LOOKUPS 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	const struct bytes section = { data + 1, size - 1 };
	const struct line_sections sections = { section, section, section, data[0] & 1 };
	struct file_names names = { 0 };
	file_names_read(&names, &sections, 0, data[0] & 2 ? "/src" : NULL);
	g_assert_cmpuint(names.folders.count + names.files.count, <=, section.size + 2);
	for (size_t i = 0; i <= MIN(names.files.count, MOST_LOOKUPS); i++) {
		g_autofree char *path = file_names_path(&names, i);
		g_assert_true(!path || (path[0] == '/' && !strstr(path, "/../")));
	}
	file_names_deinit(&names);
	return 0;
}
