// A checked cursor over untrusted bytes. Failure sticks and reads then give 0 or NULL, so a decoder
// can follow the layout and look at `overrun` once, before it uses any field.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Nothing in a recording is sure to be aligned.
typedef uint64_t unaligned_u64 __attribute__((aligned(1), may_alias));
typedef uint32_t unaligned_u32 __attribute__((aligned(1), may_alias));
typedef uint16_t unaligned_u16 __attribute__((aligned(1), may_alias));

struct bytes {
	const uint8_t *data;
	size_t size;
};

struct cursor {
	const uint8_t *pos, *end;
	bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
	return (struct cursor){ .pos = data, .end = size ? (const uint8_t *)data + size : data };
}

static inline size_t cursor_left(const struct cursor *c)
{
	return (size_t)(c->end - c->pos);
}

// Borrows `count` items. Divides because the file chooses `count`.
static inline const void *cursor_take(struct cursor *c, uint64_t count, size_t item_size)
{
	if (__builtin_expect(c->overrun || count > cursor_left(c) / item_size, 0)) {
		c->overrun = true;
		return NULL;
	}
	const uint8_t *items = c->pos;
	if (items)
		c->pos += count * item_size;
	return items;
}

// Starts `offset` bytes in; it has failed if there are fewer.
static inline struct cursor cursor_from(struct bytes bytes, uint64_t offset)
{
	struct cursor c = cursor_over(bytes.data, bytes.size);
	cursor_take(&c, offset, 1);
	return c;
}

static inline struct bytes cursor_bytes(struct cursor *c, uint64_t size)
{
	const uint8_t *data = cursor_take(c, size, 1);
	return (struct bytes){ data, data ? size : 0 };
}

static inline uint64_t cursor_u64(struct cursor *c)
{
	const unaligned_u64 *value = cursor_take(c, 1, sizeof(*value));
	return value ? *value : 0;
}

static inline uint32_t cursor_u32(struct cursor *c)
{
	const unaligned_u32 *value = cursor_take(c, 1, sizeof(*value));
	return value ? *value : 0;
}

static inline uint16_t cursor_u16(struct cursor *c)
{
	const unaligned_u16 *value = cursor_take(c, 1, sizeof(*value));
	return value ? *value : 0;
}

static inline uint8_t cursor_u8(struct cursor *c)
{
	const uint8_t *value = cursor_take(c, 1, sizeof(*value));
	return value ? *value : 0;
}

// Borrows a NUL-ended string; "" once the cursor has failed.
static inline const char *cursor_string(struct cursor *c)
{
	const uint8_t *nul = cursor_left(c) ? memchr(c->pos, 0, cursor_left(c)) : NULL;
	const char *text = cursor_take(c, nul ? (uint64_t)(nul - c->pos) + 1 : UINT64_MAX, 1);
	return text ? text : "";
}
