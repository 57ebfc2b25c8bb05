#include "ingest/timeline/jitdump.h"

#define JITDUMP_MAGIC 0x4A695444
#define HEADER_SIZE 40
#define FLAG_CPU_TIMES 1
#define PREFIX_SIZE 16

enum {
	CODE_LOAD,
	CODE_MOVE,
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
	cursor_take(&c, 2, 4); // The ELF machine, and padding.
	ret->pid = read_u32(ret, &c);
	cursor_u64(&c); // The time.
	ret->has_cpu_times = read_u64(ret, &c) & FLAG_CPU_TIMES;
	if (c.overrun)
		return error_format("it is cut short within its header");
	if ((ret->is_swapped && __builtin_bswap32(magic) != JITDUMP_MAGIC) ||
	    ret->size < HEADER_SIZE)
		return error_format("it is not a jitdump file");
	return NULL;
}

// False if the function is another process's: a child that was forked writes to the same file.
static bool read_entry(const struct jitdump_header *header, uint32_t kind, struct cursor *c,
		       struct jitdump_entry *ret)
{
	uint32_t pid = read_u32(header, c);
	cursor_take(c, 3, 4); // The tid, and an address that the next repeats.
	ret->old_start = kind == CODE_MOVE ? read_u64(header, c) : 0;
	ret->start = read_u64(header, c);
	ret->size = read_u64(header, c);
	ret->index = read_u64(header, c);
	ret->name = kind == CODE_LOAD ? cursor_string(c) : NULL;
	return pid == header->pid;
}

bool jitdump_next(const struct jitdump_header *header, struct bytes file, size_t *offset,
		  struct jitdump_entry *ret)
{
	for (bool is_wanted = false; !is_wanted;) {
		struct cursor c = cursor_from(file, *offset);
		uint32_t kind = read_u32(header, &c);
		uint64_t size = read_u32(header, &c);
		ret->time = read_u64(header, &c);
		struct bytes rest = cursor_bytes(&c, size - PREFIX_SIZE);
		struct cursor body = cursor_over(rest.data, rest.size);
		is_wanted = kind <= CODE_MOVE && read_entry(header, kind, &body, ret);
		if (c.overrun || body.overrun)
			return false;
		*offset += size;
	}
	return true;
}
