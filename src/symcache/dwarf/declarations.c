#include "symcache/dwarf/declarations.h"

#include <dwarf.h>

#include "symcache/common/dwarf_cursor.h"
#include "symcache/common/once.h"
#include "symcache/common/shared_table.h"
#include "symcache/dwarf/inline_index.h"
#include "symcache/dwarf/lazy_reads.h"
#include "symcache/dwarf/scopes.h"
#include "symcache/symbols/demangle.h"

#define MOST_LINKS_TO_A_FILE 16

struct declaration_reader {
	struct dwarf_pool *pool;
	struct shared_table *units, *results; // By the bytes of their entries.
};

struct unit {
	struct shared_entry entry;
	struct once files_read, scopes_read;
	struct file_names files;
	struct scopes scopes;
};

struct result {
	struct shared_entry entry;
	struct declaration declaration;
};

static void destroy_unit(void *entry)
{
	struct unit *unit = entry;
	file_names_deinit(&unit->files);
	scopes_deinit(&unit->scopes);
	g_free(unit);
}

static void destroy_result(void *entry)
{
	struct result *result = entry;
	g_free((char *)result->declaration.file);
	g_free((char *)result->declaration.scope);
	g_free(result);
}

struct declaration_reader *declaration_reader_create(struct dwarf_pool *pool)
{
	struct declaration_reader *reader = g_new(struct declaration_reader, 1);
	*reader = (struct declaration_reader){ pool, shared_table_create(destroy_unit),
					       shared_table_create(destroy_result) };
	return reader;
}

void declaration_reader_destroy(struct declaration_reader *reader)
{
	shared_table_destroy(reader->results);
	shared_table_destroy(reader->units);
	g_free(reader);
}

static struct unit *unit_of(struct declaration_reader *reader, Dwarf_Die *die, Dwarf_Die *root)
{
	if (!dwarf_diecu(die, root, NULL, NULL))
		*root = *die;
	struct shared_key key = { .object = root->addr };
	struct unit *unit = shared_table_find(reader->units, key);
	if (unit)
		return unit;
	unit = g_new0(struct unit, 1);
	return shared_table_add(reader->units, key, &unit->entry);
}

static const struct scopes *scopes_of(struct declaration_reader *reader, Dwarf_Die *die)
{
	Dwarf_Die root;
	struct unit *unit = unit_of(reader, die, &root);
	if (once_begin(&unit->scopes_read)) {
		scopes_read(&unit->scopes, &root);
		once_end(&unit->scopes_read);
	}
	return &unit->scopes;
}

static void read_files(struct declaration_reader *reader, Dwarf *handle, Dwarf_Die root,
		       struct file_names *files)
{
	// A split unit's files are in its skeleton's table.
	Dwarf_Die skeleton;
	if (package_find_skeleton(dwarf_pool_package(reader->pool), &root, &skeleton))
		root = skeleton;
	Dwarf_Attribute attribute;
	uint8_t size;
	if (!dwarf_attr_integrate(&root, DW_AT_stmt_list, &attribute) ||
	    !dwarf_cu_die(attribute.cu, &root, NULL, NULL, NULL, &size, NULL, NULL))
		return;
	// libdw gives no offset into a section that is hidden from it.
	struct cursor c = cursor_over(attribute.valp, size);
	uint64_t offset = cursor_unsigned(&c, size, is_big_endian(handle));
	file_names_read(
		files, dwarf_pool_line_sections(reader->pool, dwarf_cu_getdwarf(root.cu) != handle),
		offset, entry_text(&root, DW_AT_comp_dir));
}

// The first file on the way to the declaration, which is that of the function's body.
static char *file_of(struct declaration_reader *reader, Dwarf *handle, Dwarf_Die die)
{
	Dwarf_Attribute attribute;
	for (int links = 0; !dwarf_attr(&die, DW_AT_decl_file, &attribute); links++)
		if (links == MOST_LINKS_TO_A_FILE || !entry_follow_link(&die))
			return NULL;
	Dwarf_Die root;
	struct unit *unit = unit_of(reader, &die, &root);
	if (once_begin(&unit->files_read)) {
		read_files(reader, handle, root, &unit->files);
		once_end(&unit->files_read);
	}
	Dwarf_Word number;
	return dwarf_formudata(&attribute, &number) ? NULL : file_names_path(&unit->files, number);
}

// gcc gives the file of a lambda to its class, and with -g1 to nothing.
static char *file_around(struct declaration_reader *reader, Dwarf *handle, Dwarf_Die *function)
{
	Dwarf_Die outer;
	if (scopes_outer_entry(scopes_of(reader, function), function, &outer))
		return file_of(reader, handle, outer);
	const char *unit =
		dwarf_diecu(function, &outer, NULL, NULL) ? entry_plain_name(&outer) : NULL;
	return unit ? g_canonicalize_filename(unit, "/") : NULL;
}

static bool is_in_c(Dwarf_Die *die)
{
	Dwarf_Die root;
	int language = dwarf_diecu(die, &root, NULL, NULL) ? dwarf_srclang(&root) : -1;
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static struct declaration read_declaration(struct declaration_reader *reader, Dwarf *handle,
					   Dwarf_Die entry)
{
	Dwarf_Die declared = entry_declaration(entry);
	const char *name = function_entry_name(entry) ?: "";
	if (is_rust_closure(name))
		return (struct declaration){ .scope = scopes_closures(scopes_of(reader, &declared),
								      &declared) };
	bool lacks_scope = !is_mangled(name) && !is_in_c(&declared);
	char *scope = lacks_scope && dwarf_tag(&entry) == DW_TAG_inlined_subroutine
			      ? scopes_around(scopes_of(reader, &declared), &declared)
			      : NULL;
	if (!scope && dwarf_hasattr(&declared, DW_AT_external))
		return declared_by_name;
	char *file = file_of(reader, handle, entry);
	if (!file && lacks_scope && g_str_has_prefix(name, "operator()"))
		file = file_around(reader, handle, &declared);
	return (struct declaration){ .file = file, .scope = scope };
}

const struct declaration *declaration_of_entry(struct declaration_reader *reader, Dwarf *handle,
					       Dwarf_Die entry)
{
	struct shared_key key = { .object = entry.addr };
	struct result *result = shared_table_find(reader->results, key);
	if (result)
		return &result->declaration;
	result = g_new(struct result, 1);
	result->declaration = read_declaration(reader, handle, entry);
	result = shared_table_add(reader->results, key, &result->entry);
	return &result->declaration;
}

// gcc gives the line of a lambda to its class, too.
uint32_t declaration_line_of_entry(struct declaration_reader *reader, Dwarf_Die entry)
{
	uint32_t line = function_entry_line(entry);
	if (line)
		return line;
	Dwarf_Die declared = entry_declaration(entry), outer;
	bool is_in_class = scopes_outer_entry(scopes_of(reader, &declared), &declared, &outer) &&
			   (dwarf_tag(&outer) == DW_TAG_structure_type ||
			    dwarf_tag(&outer) == DW_TAG_class_type);
	return is_in_class ? function_entry_line(outer) : 0;
}
