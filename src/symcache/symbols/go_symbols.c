#include "symcache/symbols/go_symbols.h"

#include "symcache/common/dwarf_cursor.h"

#define MAGIC_OF_1_18 0xfffffff0
#define MAGIC_OF_1_20 0xfffffff1

// The words of the runtime's pcHeader.
enum {
	FUNCTION_COUNT,
	TEXT_START = 2,
	NAMES_OFFSET,
	FUNCTIONS_OFFSET = 7,
	HEADER_WORDS,
};

void go_symbols_add(struct symbol_table *table, struct bytes section)
{
	struct cursor c = cursor_from(section, 0);
	uint32_t magic = cursor_u32(&c);
	cursor_bytes(&c, 3);
	size_t word_size = cursor_u8(&c);
	uint64_t header[HEADER_WORDS];
	for (size_t i = 0; i < HEADER_WORDS; i++)
		header[i] = cursor_unsigned(&c, word_size, false);
	if (c.overrun || (magic != MAGIC_OF_1_18 && magic != MAGIC_OF_1_20) || !header[TEXT_START])
		return;

	// Starts alternate with the offsets of descriptions, and the last function's end follows.
	c = cursor_from(section, header[FUNCTIONS_OFFSET]);
	uint64_t start = header[TEXT_START] + cursor_u32(&c);
	for (uint64_t i = 0; i < header[FUNCTION_COUNT] && !c.overrun; i++) {
		struct cursor function =
			cursor_from(section, header[FUNCTIONS_OFFSET] + cursor_u32(&c));
		uint64_t end = header[TEXT_START] + cursor_u32(&c);
		cursor_u32(&function); // Its start again.
		struct cursor names =
			cursor_from(section, header[NAMES_OFFSET] + cursor_u32(&function));
		const char *name = cursor_string(&names);
		if (*name && !function.overrun && !c.overrun)
			symbol_table_add(table, name, start, end, (struct symbol_traits){ 0 });
		start = end;
	}
}
