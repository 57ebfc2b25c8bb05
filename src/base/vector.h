// A growing array for the hot paths, where GArray's call per item shows. A zeroed one is empty;
// g_free(vector.items) frees it.
#pragma once

#include <glib.h>
#include <string.h>

#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		__typeof__(type) *items;                                                           \
		size_t count, capacity;                                                            \
	}

// As g_realloc_n(), but a large vector gets huge pages.
void *vector_grow(void *items, size_t old_capacity, size_t capacity, size_t item_size);

#define VECTOR_RESERVE(vector, wanted)                                                             \
	do {                                                                                       \
		if (G_UNLIKELY((wanted) > (vector)->capacity)) {                                   \
			size_t old_capacity_ = (vector)->capacity;                                 \
			(vector)->capacity = MAX((wanted), old_capacity_ * 2 + 4);                 \
			(vector)->items =                                                          \
				vector_grow((vector)->items, old_capacity_, (vector)->capacity,    \
					    sizeof(__typeof__(*(vector)->items)));                 \
		}                                                                                  \
	} while (0)

// Yields the address of a new, uninitialised last item.
#define VECTOR_PUSH(vector)                                                                        \
	({                                                                                         \
		VECTOR_RESERVE(vector, (vector)->count + 1);                                       \
		&(vector)->items[(vector)->count++];                                               \
	})

// Yields the address of the item at `index`, after adding as many zeroed ones as that takes.
#define VECTOR_REACH(vector, index)                                                                \
	({                                                                                         \
		while ((vector)->count <= (index))                                                 \
			memset(VECTOR_PUSH(vector), 0, sizeof(__typeof__(*(vector)->items)));      \
		&(vector)->items[index];                                                           \
	})
