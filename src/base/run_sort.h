// A stable sort for what is a few runs that are in order already, as perf writes one CPU's buffer
// after the other. Merging them takes a pass or two, where a general sort takes fifteen.
// It is inlined, so that the size of an item and its key are known to the compiler.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define RUN_SORT_INLINE static inline __attribute__((always_inline))

typedef uint64_t run_sort_key(const void *item);

RUN_SORT_INLINE char *run_end(char *at, char *end, size_t size, run_sort_key *key_of)
{
	if (at == end)
		return end;
	while ((at += size) < end && key_of(at - size) <= key_of(at))
		continue;
	return at;
}

// The left run is set aside first, so that the result can take the place of both.
RUN_SORT_INLINE void runs_merge(char *out, const char *right, const char *end, size_t size,
				run_sort_key *key_of, char *spare)
{
	const char *left = spare, *left_end = mempcpy(spare, out, (size_t)(right - out));
	for (; left < left_end && right < end; out += size) {
		bool takes_right = key_of(right) < key_of(left);
		memcpy(out, takes_right ? right : left, size);
		right += takes_right * size;
		left += !takes_right * size;
	}
	memcpy(out, left, (size_t)(left_end - left));
}

RUN_SORT_INLINE void run_sort(void *items, size_t count, size_t size, run_sort_key *key_of)
{
	if (!count)
		return;
	char *spare = NULL, *all_end = (char *)items + count * size;
	while (run_end(items, all_end, size, key_of) < all_end) {
		spare = spare ?: g_malloc_n(count, size);
		for (char *start = items, *end; start < all_end; start = end) {
			char *middle = run_end(start, all_end, size, key_of);
			end = run_end(middle, all_end, size, key_of);
			if (middle < end)
				runs_merge(start, middle, end, size, key_of, spare);
		}
	}
	g_free(spare);
}
