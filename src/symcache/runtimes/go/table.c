#include "symcache/runtimes/go/table.h"

#include "symcache/common/dwarf_cursor.h"

#define MAGIC_OF_1_18 0xfffffff0
#define MAGIC_OF_1_20 0xfffffff1
// Which of a function's further tables, and of its further data, tell of inlined calls.
#define CALL_NUMBERS_INDEX 2
#define CALL_TREE_INDEX 3
#define NO_VALUE (-1)
#define MOST_NESTED_CALLS 1024

static struct bytes bytes_from(struct bytes bytes, uint64_t offset)
{
	struct cursor c = cursor_from(bytes, offset);
	return cursor_bytes(&c, cursor_left(&c));
}

bool go_table_open(struct go_table *table, struct bytes bytes)
{
	*table = (struct go_table){ 0 };
	struct cursor c = cursor_from(bytes, 0);
	uint32_t magic = cursor_u32(&c);
	uint16_t padding = cursor_u16(&c);
	struct go_table found = { .has_start_lines = magic == MAGIC_OF_1_20 };
	found.instruction_alignment = cursor_u8(&c);
	size_t word_size = found.word_size = cursor_u8(&c);
	if ((magic != MAGIC_OF_1_18 && magic != MAGIC_OF_1_20) || padding ||
	    (word_size != 4 && word_size != 8))
		return false;
	uint64_t count = cursor_unsigned(&c, word_size, false);
	cursor_bytes(&c, word_size); // The number of files.
	found.text_start = cursor_unsigned(&c, word_size, false);

	// Each part ends where the next starts.
	struct bytes *parts[] = { &found.names, &found.units, &found.files, &found.values,
				  &found.functions };
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		*parts[i] = bytes_from(bytes, cursor_unsigned(&c, word_size, false));
		if (!parts[i]->size || (i && parts[i]->size > parts[i - 1]->size))
			return false;
		if (i)
			parts[i - 1]->size -= parts[i]->size;
	}
	if (c.overrun || !count || count >= MIN(found.functions.size, UINT32_MAX) / 8)
		return false;
	found.function_count = (uint32_t)count;
	*table = found;
	return true;
}

// `functions` starts with a sorted list: each one's offset in the code, and that of its record.
static struct cursor list_item(const struct go_table *table, uint32_t number)
{
	return cursor_from(table->functions, (uint64_t)number * 8);
}

uint32_t go_table_function_offset(const struct go_table *table, uint32_t number)
{
	struct cursor c = list_item(table, number);
	return cursor_u32(&c);
}

// NULL unless a string starts there.
static const char *string_at(struct bytes strings, uint32_t offset)
{
	struct cursor c = cursor_from(strings, offset ? offset - 1 : 0);
	if (offset && cursor_u8(&c))
		return NULL;
	const char *text = cursor_string(&c);
	return *text ? text : NULL;
}

// A table of values is a list of steps: a change of the value, and how much code has that value.
struct value_reader {
	struct cursor steps;
	uint64_t end; // Of the code so far, from the function's start.
	uint32_t value;
};

static struct value_reader read_values(const struct go_table *table, uint32_t values)
{
	struct value_reader reader = { cursor_from(table->values, values), 0, (uint32_t)NO_VALUE };
	reader.steps.overrun |= !values;
	return reader;
}

static bool next_value(const struct go_table *table, struct value_reader *reader)
{
	uint32_t change = (uint32_t)cursor_uleb128(&reader->steps);
	if (!change && reader->end)
		return false;
	uint32_t length = (uint32_t)cursor_uleb128(&reader->steps);
	reader->value += (change >> 1) ^ -(change & 1);
	reader->end += (uint64_t)length * table->instruction_alignment;
	return !reader->steps.overrun;
}

static int32_t value_at(const struct go_table *table, uint32_t values, uint64_t offset)
{
	for (struct value_reader reader = read_values(table, values); next_value(table, &reader);)
		if (offset < reader.end)
			return (int32_t)reader.value;
	return NO_VALUE;
}

// Takes a list of `count` numbers, and gives one of them.
static uint32_t take_list(struct cursor *c, uint32_t count, uint32_t index, uint32_t if_absent)
{
	const unaligned_u32 *list = cursor_take(c, count, sizeof(*list));
	return list && index < count ? list[index] : if_absent;
}

static bool read_record(const struct go_table *table, struct cursor c, struct go_function *function)
{
	uint32_t offset = cursor_u32(&c);
	function->name = string_at(table->names, cursor_u32(&c));
	cursor_bytes(&c, 8); // The size of its arguments, and where it runs deferred calls.
	function->frame_sizes = cursor_u32(&c);
	function->file_numbers = cursor_u32(&c);
	function->lines = cursor_u32(&c);
	uint32_t table_count = cursor_u32(&c);
	function->first_file = cursor_u32(&c);
	function->start_line = table->has_start_lines ? cursor_u32(&c) : 0;
	cursor_u8(&c); // Its role in the runtime, by numbers that differ between releases.
	function->flags = cursor_u8(&c);
	cursor_u8(&c);
	uint8_t data_count = cursor_u8(&c);
	function->call_numbers = take_list(&c, table_count, CALL_NUMBERS_INDEX, 0);
	function->call_tree = take_list(&c, data_count, CALL_TREE_INDEX, UINT32_MAX);
	return !c.overrun && function->name && table->text_start + offset == function->start;
}

// The list counts the padding after a function as a part of it; its tables do not.
static uint64_t size_without_padding(const struct go_table *table,
				     const struct go_function *function)
{
	struct value_reader reader = read_values(table, function->frame_sizes);
	while (reader.end < function->size && next_value(table, &reader))
		continue;
	return reader.end ? MIN(reader.end, function->size) : function->size;
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *ret)
{
	uint64_t offset = address - table->text_start;
	uint32_t low = 0, high = table->function_count;
	while (high - low > 1) {
		uint32_t middle = low + (high - low) / 2;
		*(go_table_function_offset(table, middle) <= offset ? &low : &high) = middle;
	}
	struct cursor item = list_item(table, low);
	uint32_t start = cursor_u32(&item), record = cursor_u32(&item), end = cursor_u32(&item);
	*ret = (struct go_function){ .start = table->text_start + start, .size = end - start };
	if (offset < start || offset >= end ||
	    !read_record(table, cursor_from(table->functions, record), ret))
		return false;
	ret->size = size_without_padding(table, ret);
	return offset - start < ret->size;
}

int32_t go_frame_size(const struct go_table *table, const struct go_function *function,
		      uint64_t address)
{
	return value_at(table, function->frame_sizes, address - function->start);
}

static struct source_frame place_at(const struct go_table *table,
				    const struct go_function *function, uint64_t offset)
{
	int32_t file = value_at(table, function->file_numbers, offset);
	int32_t line = value_at(table, function->lines, offset);
	struct cursor c =
		cursor_from(table->units, 4 * ((uint64_t)function->first_file + (uint32_t)file));
	const char *path = string_at(table->files, cursor_u32(&c));
	if (file < 0 || line < 0 || c.overrun || !path)
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = path, .line = (uint32_t)line };
}

// Names the inlined function, and gives the offset of an instruction that is at the call's place.
static bool read_call(const struct go_table *table, const struct go_function *function,
		      uint64_t number, struct source_frame *frame, uint64_t *offset)
{
	size_t size = table->has_start_lines ? 16 : 20, name_at = table->has_start_lines ? 4 : 12;
	struct cursor c =
		cursor_from(table->function_data, function->call_tree + number * size + name_at);
	frame->name = string_at(table->names, cursor_u32(&c));
	*offset = cursor_u32(&c);
	frame->start_line = table->has_start_lines ? cursor_u32(&c) : 0;
	return !c.overrun && frame->name && *offset < function->size;
}

void go_describe(const struct go_table *table, const struct go_function *function, uint64_t address,
		 bool with_inlines, bool with_lines, struct source_frames *frames)
{
	size_t first = frames->list.count;
	uint64_t offset = address - function->start;
	for (int32_t inner = INT32_MAX;;) {
		struct source_frame *frame = VECTOR_PUSH(&frames->list);
		*frame =
			with_lines ? place_at(table, function, offset) : (struct source_frame){ 0 };
		frame->declaration = &declared_by_name;
		frame->start_line = function->start_line;
		int32_t call =
			with_inlines ? value_at(table, function->call_numbers, offset) : NO_VALUE;
		if (call < 0)
			return;
		// A call has a higher number than those that it lies in.
		if (call >= inner || frames->list.count - first > MOST_NESTED_CALLS ||
		    !read_call(table, function, (uint64_t)call, frame, &offset))
			break;
		inner = call;
	}
	frames->list.count = first;
}
