// DWARF's numbers, on the checked cursor.
#pragma once

#include <elfutils/libdw.h>

#include "base/cursor.h"

// Linkers move the addresses of discarded code to 0, 1, -1 or -2.
static inline bool is_kept_code(uint64_t start, uint64_t end)
{
	return start > 1 && start < end && start != UINT32_MAX && start != UINT32_MAX - 1;
}

static inline bool is_big_endian(Dwarf *dwarf)
{
	const char *identity = elf_getident(dwarf_getelf(dwarf), NULL);
	return identity && identity[EI_DATA] == ELFDATA2MSB;
}

static inline uint64_t cursor_unsigned(struct cursor *c, size_t size, bool big_endian)
{
	struct bytes bytes = cursor_bytes(c, size);
	uint64_t value = 0;
	for (size_t i = 0; i < bytes.size; i++)
		value = value << 8 | bytes.data[big_endian ? i : bytes.size - 1 - i];
	return value;
}

// The next `size` bytes, as a cursor of their own.
static inline struct cursor cursor_slice(struct cursor *c, uint64_t size)
{
	struct bytes bytes = cursor_bytes(c, size);
	struct cursor slice = cursor_over(bytes.data, bytes.size);
	slice.overrun = c->overrun;
	return slice;
}

// The next unit of a section. Its length also tells 32-bit DWARF from 64-bit.
static inline struct cursor cursor_unit(struct cursor *c, bool big_endian, size_t *offset_size)
{
	uint64_t size = cursor_unsigned(c, 4, big_endian);
	*offset_size = size == UINT32_MAX ? 8 : 4;
	return cursor_slice(c, size == UINT32_MAX ? cursor_unsigned(c, 8, big_endian) : size);
}

static inline uint64_t cursor_leb128(struct cursor *c, bool is_signed)
{
	uint64_t value = 0, shift = 0;
	uint8_t byte;
	do {
		byte = cursor_u8(c);
		value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
}

static inline uint64_t cursor_uleb128(struct cursor *c)
{
	return cursor_leb128(c, false);
}
