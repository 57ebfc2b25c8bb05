#include "symcache/line_table.h"

#include <dwarf.h>

#define NO_FILE UINT32_MAX

static char *full_path(const char *directory, const char *file)
{
	// libdw has put the unit's directory only before the files that lie directly in it.
	if (!file || !directory || file[0] == '/' ||
	    (directory[0] != '/' && g_str_has_prefix(file, directory)))
		return g_strdup(file);
	return g_strconcat(directory, g_str_has_suffix(directory, "/") ? "" : "/", file, NULL);
}

static struct line_row read_row(Dwarf_Line *line)
{
	Dwarf_Addr elf_addr = 0;
	Dwarf_Files *files;
	size_t file;
	int number = 0;
	bool is_end = false;
	dwarf_lineaddr(line, &elf_addr);
	dwarf_lineno(line, &number);
	dwarf_lineendsequence(line, &is_end);
	if (is_end || dwarf_line_file(line, &files, &file))
		return (struct line_row){ elf_addr, NO_FILE, 0 };
	return (struct line_row){ elf_addr, (uint32_t)file, (uint32_t)number };
}

bool line_table_read(struct line_table *table, Dwarf_Die *unit)
{
	Dwarf_Lines *lines;
	Dwarf_Files *files;
	size_t line_count, file_count;
	if (dwarf_getsrclines(unit, &lines, &line_count) ||
	    dwarf_getsrcfiles(unit, &files, &file_count))
		return !dwarf_hasattr(unit, DW_AT_stmt_list);

	Dwarf_Attribute attribute;
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	for (size_t i = 0; i < file_count; i++)
		*VECTOR_PUSH(&table->files) =
			full_path(directory, dwarf_filesrc(files, i, NULL, NULL));
	VECTOR_RESERVE(&table->rows, line_count);
	for (size_t i = 0; i < line_count; i++)
		*VECTOR_PUSH(&table->rows) = read_row(dwarf_onesrcline(lines, i));
	return true;
}

void line_table_deinit(struct line_table *table)
{
	for (size_t i = 0; i < table->files.count; i++)
		g_free(table->files.items[i]);
	g_free(table->files.items);
	g_free(table->rows.items);
}

struct source_frame line_table_place(const struct line_table *table, uint32_t file, uint32_t line)
{
	if (file >= table->files.count)
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = table->files.items[file], .line = line };
}

struct source_frame line_table_find(const struct line_table *table, uint64_t elf_addr)
{
	size_t low = 0, high = table->rows.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (table->rows.items[middle].elf_addr <= elf_addr)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return (struct source_frame){ 0 };
	const struct line_row *row = &table->rows.items[low - 1];
	return line_table_place(table, row->file, row->line);
}
