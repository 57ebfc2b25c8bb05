#include "ingest/timeline/data_mappings.h"

#include "ingest/timeline/module_namer.h"

// A loader maps a file's .bss right after the rest of it, in time and in place.
static const char *file_of(const struct mmap_record *record, struct mapping previous)
{
	if (!mmap_has_no_file(record))
		return record->path;
	bool follows_file =
		previous.module && previous.end == record->start &&
		g_strcmp0(data_module_file(previous.module), previous.module->path) == 0;
	return follows_file ? previous.module->path : NULL;
}

struct mapping data_mapping_of(struct module_table *table, const struct mmap_record *record,
			       struct mapping previous)
{
	g_autofree char *short_name = g_path_get_basename(record->path);
	const struct module module = { .kind = MODULE_UNKNOWN,
				       .path = record->path,
				       .short_name = short_name,
				       .symbol = file_of(record, previous) };
	struct mapping mapping = mapping_of_range(record->start, record->size);
	mapping.module = module_table_intern(table, &module);
	return mapping;
}
