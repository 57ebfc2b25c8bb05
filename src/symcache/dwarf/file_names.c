#include "symcache/dwarf/file_names.h"

#include <dwarf.h>

#include "symcache/common/dwarf_cursor.h"
#include "symcache/dwarf/lazy_reads.h"
#include "symcache/packed/lazy_section.h"

struct header {
	struct cursor c;
	const struct line_sections *sections;
	size_t offset_size;
};

static const char *string_in(struct header *header, struct bytes section)
{
	struct cursor c = cursor_from(section, cursor_unsigned(&header->c, header->offset_size,
							       header->sections->big_endian));
	need_text((const char *)c.pos);
	const char *text = cursor_string(&c);
	return c.overrun ? NULL : text;
}

// A value is a text or a number.
static struct file_name read_value(struct header *header, uint64_t form)
{
	struct cursor *c = &header->c;
	struct file_name value = { 0 };
	if (form == DW_FORM_string)
		value.name = cursor_string(c);
	else if (form == DW_FORM_line_strp)
		value.name = string_in(header, header->sections->line_strings);
	else if (form == DW_FORM_strp)
		value.name = string_in(header, header->sections->strings);
	else if (form == DW_FORM_udata)
		value.folder = cursor_uleb128(c);
	else if (form == DW_FORM_data1 || form == DW_FORM_data2)
		value.folder = cursor_unsigned(c, form == DW_FORM_data1 ? 1 : 2,
					       header->sections->big_endian);
	else if (form == DW_FORM_data4 || form == DW_FORM_data8 || form == DW_FORM_data16)
		cursor_bytes(c, form == DW_FORM_data4 ? 4 : form == DW_FORM_data8 ? 8 : 16);
	else if (form == DW_FORM_block)
		cursor_bytes(c, cursor_uleb128(c));
	else
		c->overrun = true;
	return value;
}

// From DWARF 5 on, a list starts with the layout of its items.
static void read_described_list(struct header *header, struct file_names *names, bool of_files)
{
	struct cursor *c = &header->c;
	uint64_t kinds[UINT8_MAX], forms[UINT8_MAX];
	uint8_t field_count = cursor_u8(c);
	for (uint8_t i = 0; i < field_count; i++) {
		kinds[i] = cursor_uleb128(c);
		forms[i] = cursor_uleb128(c);
	}
	for (uint64_t left = cursor_uleb128(c); left && field_count; left--) {
		struct file_name item = { 0 };
		for (uint8_t i = 0; i < field_count; i++) {
			struct file_name value = read_value(header, forms[i]);
			item.name = kinds[i] == DW_LNCT_path ? value.name : item.name;
			item.folder =
				kinds[i] == DW_LNCT_directory_index ? value.folder : item.folder;
		}
		if (c->overrun)
			return;
		*VECTOR_PUSH(of_files ? &names->files : &names->folders) = item;
	}
}

static void read_old_lists(struct cursor *c, struct file_names *names, const char *unit_folder)
{
	*VECTOR_PUSH(&names->folders) = (struct file_name){ .name = unit_folder };
	for (const char *name; (name = cursor_string(c)) && *name && !c->overrun;)
		*VECTOR_PUSH(&names->folders) = (struct file_name){ .name = name };
	*VECTOR_PUSH(&names->files) = (struct file_name){ 0 };
	for (const char *name; (name = cursor_string(c)) && *name && !c->overrun;) {
		*VECTOR_PUSH(&names->files) = (struct file_name){ name, cursor_uleb128(c) };
		cursor_uleb128(c); // Its time,
		cursor_uleb128(c); // and its size.
	}
}

bool file_names_read(struct file_names *names, const struct line_sections *sections,
		     uint64_t offset, const char *unit_folder)
{
	need_unit_at(sections->lines, offset, sections->big_endian);
	struct cursor all = cursor_from(sections->lines, offset);
	struct header header = { .sections = sections };
	struct cursor *c = &header.c;
	*c = cursor_unit(&all, sections->big_endian, &header.offset_size);
	uint64_t version = cursor_unsigned(c, 2, sections->big_endian);
	// The sizes of addresses, of the header and of instructions, and what opcodes mean.
	cursor_bytes(c, (version >= 5 ? 2 : 0) + header.offset_size + (version >= 4 ? 5 : 4));
	cursor_bytes(c, (uint8_t)(cursor_u8(c) - 1));
	if (version < 5) {
		read_old_lists(c, names, unit_folder);
	} else {
		read_described_list(&header, names, false);
		read_described_list(&header, names, true);
	}
	return !c->overrun;
}

void file_names_deinit(struct file_names *names)
{
	g_free(names->folders.items);
	g_free(names->files.items);
}

static char *path_in_folder(const struct file_names *names, uint64_t folder, const char *name)
{
	g_autofree char *base = folder ? path_in_folder(names, 0, ".") : g_strdup("/");
	const char *own = folder < names->folders.count ? names->folders.items[folder].name : NULL;
	g_autofree char *whole = g_canonicalize_filename(own ?: ".", base);
	return g_canonicalize_filename(name, whole);
}

char *file_names_path(const struct file_names *names, uint64_t number)
{
	if (number >= names->files.count || !names->files.items[number].name)
		return NULL;
	struct file_name file = names->files.items[number];
	return path_in_folder(names, file.folder, file.name);
}
