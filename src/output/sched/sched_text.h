// Times and threads as `perf sched` spells them. Times are cut off, not rounded.
#pragma once

#include "merge/sched/thread.h"
#include "output/text/number_text.h"

#define NS_PER_SECOND 1000000000

// As in "7497.588890", `width` wide in all.
static inline void append_seconds(struct buffer *out, uint64_t time, size_t width)
{
	append_unsigned(out, time / NS_PER_SECOND, ' ', width - 7);
	uint8_t *at = buffer_reserve(out, 1 + DIGITS_ROOM);
	*at = '.';
	put_last_digits(at + 1, (uint32_t)(time % NS_PER_SECOND / 1000), 6);
	out->size += 7;
}

// As in "     0.013 ", with `width` places before the point. A dash stands for UNKNOWN_TIME.
static inline void append_milliseconds(struct buffer *out, uint64_t length, size_t width)
{
	if (length == UNKNOWN_TIME) {
		append_repeated(out, ' ', width + 3);
		buffer_append_string(out, "- ");
		return;
	}
	uint64_t microseconds = length / 1000;
	if (G_LIKELY(microseconds < 10000 && width <= 8)) { // As most are: one word holds it.
		uint8_t *at = memset(buffer_reserve(out, 8 + DIGITS_ROOM), ' ', 8);
		uint64_t digits = (spread_decimal((uint32_t)microseconds) + EVERY_BYTE('0')) >> 32;
		put_spread(at + width - 1,
			   (digits & 0xff) | '.' << 8 | digits >> 8 << 16 | (uint64_t)' ' << 40, 0);
		out->size += width + 5;
		return;
	}
	append_unsigned(out, microseconds / 1000, ' ', width);
	uint8_t *at = buffer_reserve(out, 1 + DIGITS_ROOM);
	*at = '.';
	*put_last_digits(at + 1, microseconds % 1000, 3) = ' ';
	out->size += 5;
}

// perf prints 0 for a time that it does not know, and its readers expect a number.
static inline uint64_t known_or(uint64_t length, uint64_t unknown)
{
	return length == UNKNOWN_TIME ? unknown : length;
}

// As in "name[TID/PID]", for g_free().
char *task_label(const struct sched_task *task);
