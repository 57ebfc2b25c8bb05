#include "symcache/dwarf/line_table.h"

#include <dwarf.h>

#include "symcache/common/dwarf_cursor.h"

static char *full_path(const char *directory, const char *file)
{
	// libdw has put the unit's directory only before the files that lie directly in it.
	if (!file || !directory || file[0] == '/' ||
	    (directory[0] != '/' && g_str_has_prefix(file, directory)))
		return g_strdup(file);
	return g_strconcat(directory, g_str_has_suffix(directory, "/") ? "" : "/", file, NULL);
}

bool line_table_read(struct line_table *table, Dwarf_Die *unit, struct bytes section)
{
	Dwarf_Attribute attribute;
	if (!dwarf_attr(unit, DW_AT_stmt_list, &attribute))
		return true;
	Dwarf_Word offset;
	Dwarf_Files *files;
	size_t file_count;
	if (dwarf_formudata(&attribute, &offset) || offset >= section.size ||
	    dwarf_getsrcfiles(unit, &files, &file_count))
		return false;

	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	for (size_t i = 0; i < file_count; i++)
		*VECTOR_PUSH(&table->files) =
			full_path(directory, dwarf_filesrc(files, i, NULL, NULL));
	return line_rows_read(&table->rows,
			      (struct bytes){ section.data + offset, section.size - offset },
			      is_big_endian(dwarf_cu_getdwarf(unit->cu)));
}

void line_table_deinit(struct line_table *table)
{
	for (size_t i = 0; i < table->files.count; i++)
		g_free(table->files.items[i]);
	g_free(table->files.items);
	line_rows_deinit(&table->rows);
}

struct source_frame line_table_place(const struct line_table *table, uint32_t file, uint32_t line)
{
	if (file >= table->files.count)
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = table->files.items[file], .line = line };
}

struct source_frame line_table_find(const struct line_table *table, uint64_t elf_addr)
{
	const struct line_row *row = line_rows_find(&table->rows, elf_addr);
	return row ? line_table_place(table, row->file, row->line) : (struct source_frame){ 0 };
}
