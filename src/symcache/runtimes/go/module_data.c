#include "symcache/runtimes/go/module_data.h"

#include "symcache/common/dwarf_cursor.h"

// Words of the module data.
enum {
	TABLE_ADDRESS,
	NAMES_ADDRESS,
	CODE_START = 20,
	CODE_END,
	TEXT_START,
	FUNCTION_DATA_OF_1_18 = 38,
	FUNCTION_DATA_OF_1_20 = 40,
	WORD_COUNT,
};

struct candidate {
	const struct elf_file *binary;
	struct go_table table;
	uint64_t address; // The table's.
};

static uint64_t address_in(const struct elf_file *binary, const uint8_t *byte)
{
	uint64_t address = 0;
	elf_file_address_of(binary, (uint64_t)(byte - binary->contents.data), &address);
	return address;
}

static struct bytes writable_bytes(const struct elf_file *binary, size_t segment_number)
{
	const GElf_Phdr *segment = &binary->segments.items[segment_number];
	struct cursor c = cursor_from(binary->contents, segment->p_offset);
	return cursor_bytes(&c, segment->p_flags & PF_W ? segment->p_filesz : 0);
}

// Completes the table if the words are its module data.
static bool accept_words(struct candidate *candidate, const uint64_t *words)
{
	struct go_table *table = &candidate->table;
	uint64_t text = words[TEXT_START];
	if (words[NAMES_ADDRESS] != address_in(candidate->binary, table->names.data) ||
	    words[CODE_START] != text + go_table_function_offset(table, 0) ||
	    words[CODE_END] != text + go_table_function_offset(table, table->function_count))
		return false;
	table->text_start = text;
	uint64_t data =
		words[table->has_start_lines ? FUNCTION_DATA_OF_1_20 : FUNCTION_DATA_OF_1_18];
	// Releases move this word. From 1.26 on, a right one points into the table's section.
	struct bytes bytes = elf_file_bytes_from(candidate->binary, data);
	bool is_in_section = data - candidate->address < candidate->binary->go_functions.size;
	if (data && (is_in_section || !candidate->binary->has_go_module))
		table->function_data = bytes;
	return true;
}

static bool find_in_data(struct candidate *candidate, struct bytes data)
{
	size_t word_size = candidate->table.word_size;
	uint64_t wanted = GUINT64_TO_LE(candidate->address), words[WORD_COUNT];
	for (const uint8_t *at;
	     data.size && (at = memmem(data.data, data.size, &wanted, word_size));) {
		struct cursor c = cursor_from(data, (uint64_t)(at - data.data));
		data = (struct bytes){ at + 1, cursor_left(&c) - 1 };
		for (size_t i = 0; i < WORD_COUNT; i++)
			words[i] = cursor_unsigned(&c, word_size, false);
		if (accept_words(candidate, words))
			return true;
	}
	return false;
}

static bool accept_relocated(struct candidate *candidate, Elf_Data *relocations, uint64_t start)
{
	uint64_t words[WORD_COUNT] = { 0 };
	GElf_Rela each;
	for (int i = 0; gelf_getrela(relocations, i, &each); i++) {
		uint64_t word = (each.r_offset - start) / candidate->table.word_size;
		if (word < WORD_COUNT && !GELF_R_SYM(each.r_info))
			words[word] = (uint64_t)each.r_addend;
	}
	return accept_words(candidate, words);
}

// In a position-independent program, some linkers leave addresses to the relocations alone. Only
// the module data points to the table.
static bool find_in_relocations(struct candidate *candidate)
{
	SCOPED(elf_file_close) struct elf_file *file = elf_file_reopen(candidate->binary);
	for (struct elf_section section = { 0 }; file && elf_file_next_section(file, &section);) {
		if (section.header.sh_type != SHT_RELA)
			continue;
		Elf_Data *relocations = elf_getdata(section.handle, NULL);
		GElf_Rela each;
		for (int i = 0; gelf_getrela(relocations, i, &each); i++)
			if ((uint64_t)each.r_addend == candidate->address)
				return accept_relocated(candidate, relocations, each.r_offset);
	}
	return false;
}

static bool open_with_module_data(struct go_table *table, const struct elf_file *binary,
				  struct bytes bytes)
{
	struct candidate candidate = { .binary = binary };
	if (!go_table_open(&candidate.table, bytes))
		return false;
	candidate.address = address_in(binary, bytes.data);
	bool is_found = false;
	for (size_t i = binary->segments.count; i-- && !is_found;)
		is_found = find_in_data(&candidate, writable_bytes(binary, i));
	if (!is_found && !find_in_relocations(&candidate))
		return false;
	*table = candidate.table;
	return true;
}

// An external linker merges the table's section into another. A program may also embed other Go
// programs, but has no module data for their tables.
static void search_for_table(struct go_table *table, const struct elf_file *binary)
{
	static const char end_of_magic[] = { -1, -1, -1, 0, 0 };
	struct cursor c = cursor_from(binary->contents, 1);
	for (const uint8_t *at;
	     cursor_left(&c) &&
	     (at = memmem(c.pos, cursor_left(&c), end_of_magic, sizeof(end_of_magic)));
	     c.pos = at + 1)
		if (open_with_module_data(table, binary,
					  (struct bytes){ at - 1, (size_t)(c.end - at) + 1 }))
			return;
}

void go_table_locate(struct go_table *table, const struct elf_file *binary)
{
	*table = (struct go_table){ 0 };
	if (!binary->go_functions.size)
		search_for_table(table, binary);
	else if (!open_with_module_data(table, binary, binary->go_functions) &&
		 go_table_open(table, binary->go_functions) && !table->text_start)
		*table = (struct go_table){ 0 };
}
