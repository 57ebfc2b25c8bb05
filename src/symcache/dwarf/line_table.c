#include "symcache/dwarf/line_table.h"

#include <dwarf.h>

#include "base/scope.h"
#include "symcache/dwarf/lazy_reads.h"

// As libdw and addr2line spell it.
static char *full_path(const struct file_names *names, size_t number, const char *unit_folder)
{
	struct file_name file = names->files.items[number];
	if (!file.name || file.name[0] == '/')
		return g_strdup(file.name ?: "???");
	const char *folder = names->folders.items[file.folder].name;
	g_autofree char *path =
		folder ? g_strconcat(folder, "/", file.name, NULL) : g_strdup(file.name);
	if (!unit_folder || path[0] == '/' ||
	    (unit_folder[0] != '/' && g_str_has_prefix(path, unit_folder)))
		return TAKE(path);
	return g_strconcat(unit_folder, g_str_has_suffix(unit_folder, "/") ? "" : "/", path, NULL);
}

bool line_table_read(struct line_table *table, Dwarf_Die *unit,
		     const struct line_sections *sections)
{
	need_root(unit);
	Dwarf_Attribute attribute;
	if (!dwarf_attr(unit, DW_AT_stmt_list, &attribute))
		return true;
	struct bytes section = sections->lines;
	Dwarf_Word offset;
	if (dwarf_formudata(&attribute, &offset) || offset >= section.size)
		return false;

	const char *folder = entry_text(unit, DW_AT_comp_dir);
	struct file_names names = { 0 };
	struct bytes program = { section.data + offset, section.size - offset };
	bool has_names = file_names_read(&names, sections, offset, folder);
	bool has_rows = has_names && line_rows_read(&table->rows, program, sections->big_endian);
	for (size_t i = 0; i < table->rows.defined_files.count; i++)
		*VECTOR_PUSH(&names.files) = table->rows.defined_files.items[i];
	for (size_t i = 0; has_names && i < names.files.count; i++)
		if ((has_names = names.files.items[i].folder < names.folders.count))
			*VECTOR_PUSH(&table->files) = full_path(&names, i, folder);
	file_names_deinit(&names);
	return has_names && has_rows;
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
