#include "base/code/jitdump.h"

#include <elf.h>
#include <glib.h>

#define JITDUMP_MAGIC 0x4A695444
#define V8_PADDING 0xdeadbeef
#define FLAG_CPU_TIMES 1
#define LOAD_FIXED_SIZE 56
#define LONGEST_NAME 65536 // That is believed in the search past damage.

enum {
	CODE_LOAD,
	CODE_MOVE,
	CODE_LINES,
	CODE_UNWINDING = 4,
	FIRST_IMPLAUSIBLE_KIND = 32,
};

struct record {
	uint32_t kind, size;
	uint64_t time;
	struct cursor body; // Has failed if the record is cut short.
};

static uint32_t read_u32(const struct jitdump_header *header, struct cursor *c)
{
	uint32_t value = cursor_u32(c);
	return header->is_swapped ? __builtin_bswap32(value) : value;
}

static uint64_t read_u64(const struct jitdump_header *header, struct cursor *c)
{
	uint64_t value = cursor_u64(c);
	return header->is_swapped ? __builtin_bswap64(value) : value;
}

struct error *jitdump_read_header(struct bytes file, struct jitdump_header *ret)
{
	struct cursor c = cursor_over(file.data, file.size);
	uint32_t magic = cursor_u32(&c);
	ret->is_swapped = magic != JITDUMP_MAGIC;
	cursor_u32(&c); // The version.
	ret->size = read_u32(ret, &c);
	uint32_t machine = read_u32(ret, &c);
	uint8_t elf_header_size =
		machine == EM_386 || machine == EM_ARM ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);
	ret->line_bias = read_u32(ret, &c) == V8_PADDING ? elf_header_size : 0;
	ret->pid = read_u32(ret, &c);
	cursor_u64(&c); // The time.
	ret->has_cpu_times = read_u64(ret, &c) & FLAG_CPU_TIMES;
	if (c.overrun)
		return error_format("it is cut short within its header");
	if ((ret->is_swapped && __builtin_bswap32(magic) != JITDUMP_MAGIC) ||
	    ret->size < JITDUMP_HEADER_SIZE)
		return error_format("it is not a jitdump file");
	return NULL;
}

static struct record record_at(const struct jitdump_header *header, struct bytes file,
			       size_t offset)
{
	struct cursor c = cursor_from(file, offset);
	struct record record;
	record.kind = read_u32(header, &c);
	record.size = read_u32(header, &c);
	record.time = read_u64(header, &c);
	struct bytes body = cursor_bytes(&c, (uint64_t)record.size - JITDUMP_PREFIX_SIZE);
	record.body = cursor_over(body.data, body.size);
	record.body.overrun = c.overrun;
	return record;
}

uint32_t jitdump_record_size(const struct jitdump_header *header, struct bytes record)
{
	return record_at(header, record, 0).size;
}

static bool read_entry(const struct jitdump_header *header, struct record record,
		       struct jitdump_entry *ret)
{
	struct cursor *c = &record.body;
	*ret = (struct jitdump_entry){ .time = record.time, .pid = read_u32(header, c) };
	cursor_take(c, 3, 4); // The tid, and an address that the next repeats.
	ret->old_start = record.kind == CODE_MOVE ? read_u64(header, c) : 0;
	ret->start = read_u64(header, c);
	ret->size = read_u64(header, c);
	ret->index = read_u64(header, c);
	if (record.kind == CODE_LOAD)
		ret->name = cursor_string(c);
	if (record.kind == CODE_LOAD && ret->size <= cursor_left(c))
		ret->instructions = cursor_bytes(c, ret->size);
	return !c->overrun;
}

bool jitdump_read_load(const struct jitdump_header *header, struct bytes bytes,
		       struct jitdump_entry *ret)
{
	struct record record = record_at(header, bytes, 0);
	return record.kind == CODE_LOAD && read_entry(header, record, ret);
}

static struct bytes eh_frame_of(const struct jitdump_header *header, struct cursor c)
{
	uint64_t size = read_u64(header, &c), index_size = read_u64(header, &c);
	cursor_u64(&c); // How much of it is in memory.
	struct bytes both = cursor_bytes(&c, size);
	if (index_size >= both.size || header->is_swapped)
		return (struct bytes){ 0 };
	// The specification puts .eh_frame_hdr first, and CPython and V8 last. It starts with its
	// version, 1, and .eh_frame with a multiple of 4.
	return (struct bytes){ both.data + (both.data[0] == 1 ? index_size : 0),
			       both.size - index_size };
}

struct bytes jitdump_read_unwinding(const struct jitdump_header *header, struct bytes bytes)
{
	struct record record = record_at(header, bytes, 0);
	return record.kind == CODE_UNWINDING ? eh_frame_of(header, record.body)
					     : (struct bytes){ 0 };
}

bool jitdump_read_lines(const struct jitdump_header *header, struct bytes bytes,
			struct jitdump_lines *ret)
{
	struct record record = record_at(header, bytes, 0);
	ret->address = read_u64(header, &record.body);
	ret->count = read_u64(header, &record.body);
	ret->entries = record.body;
	return record.kind == CODE_LINES && !record.body.overrun;
}

struct jitdump_line jitdump_next_line(const struct jitdump_header *header,
				      struct jitdump_lines *lines)
{
	struct jitdump_line line;
	line.offset = read_u64(header, &lines->entries) - header->line_bias - lines->address;
	line.line = read_u32(header, &lines->entries);
	cursor_u32(&lines->entries); // The discriminator.
	return line;
}

// An unwind table does not say whose it is. Of two in a row, from two writers, neither is used.
static void take_waiting_records(struct jitdump_reader *reader, struct jitdump_entry *load)
{
	load->place.load = reader->offset;
	if (reader->unwinding_count == 1)
		load->place.unwinding = reader->unwinding;
	reader->unwinding_count -= reader->unwinding_count > 0;
	reader->unwinding = 0;
	if (reader->lines_address == load->start) {
		load->place.lines = reader->lines;
		reader->lines = 0;
	}
}

// False if it is damaged or cut short.
static bool read_record(struct jitdump_reader *reader, struct record record,
			struct jitdump_entry *ret)
{
	const struct jitdump_header *header = &reader->header;
	if (record.body.overrun || record.kind >= FIRST_IMPLAUSIBLE_KIND ||
	    (record.kind <= CODE_MOVE && !read_entry(header, record, ret)))
		return false;
	if (record.kind == CODE_LOAD) {
		take_waiting_records(reader, ret);
	} else if (record.kind == CODE_LINES) {
		reader->lines = reader->offset;
		reader->lines_address = read_u64(header, &record.body);
	} else if (record.kind == CODE_UNWINDING) {
		bool is_usable =
			!reader->unwinding_count++ && eh_frame_of(header, record.body).size;
		reader->unwinding = is_usable ? reader->offset : 0;
	}
	return true;
}

// Records have no sync marker, but a load gives its address twice, and its size in two ways.
static bool looks_like_load(const struct jitdump_header *header, struct record record)
{
	cursor_u64(&record.body); // The pid and tid.
	uint64_t address = cursor_u64(&record.body);
	bool is_repeated = address && cursor_u64(&record.body) == address;
	uint64_t size = read_u64(header, &record.body);
	return record.kind == CODE_LOAD && is_repeated && size && size < record.size &&
	       record.size - size - LOAD_FIXED_SIZE - 1 < LONGEST_NAME;
}

// The child of a fork may write its copy of the compiler's buffer, header and all, as CPython's
// does. That is no damage.
static bool skip_repeated_header(struct jitdump_reader *reader, struct bytes file)
{
	struct cursor c = cursor_from(file, reader->offset);
	struct bytes again = cursor_bytes(&c, reader->header.size);
	if (c.overrun || memcmp(again.data, file.data, JITDUMP_HEADER_SIZE) != 0)
		return false;
	reader->offset += again.size;
	return true;
}

static bool skip_damage(struct jitdump_reader *reader, struct bytes file)
{
	for (size_t at = reader->offset + 1; at < file.size; at++) {
		if (!looks_like_load(&reader->header, record_at(&reader->header, file, at)))
			continue;
		*reader = (struct jitdump_reader){ reader->header, at,
						   .damaged_at =
							   reader->damaged_at ?: reader->offset };
		return true;
	}
	return false;
}

bool jitdump_next(struct jitdump_reader *reader, struct bytes file, struct jitdump_entry *ret)
{
	reader->offset = MAX(reader->offset, reader->header.size);
	for (;;) {
		struct record record = record_at(&reader->header, file, reader->offset);
		if (read_record(reader, record, ret)) {
			reader->offset += record.size;
			if (record.kind <= CODE_MOVE)
				return true;
		} else if (!skip_repeated_header(reader, file) && !skip_damage(reader, file)) {
			return false;
		}
	}
}
