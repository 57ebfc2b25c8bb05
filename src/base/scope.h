// Scope guards: `SCOPED(thing_destroy) struct thing *thing = thing_create();`
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define SCOPED(destroy) __attribute__((cleanup(destroy##_at_scope_end)))

// Stands after the declaration of `destroy`, which is never handed NULL by the guard.
#define DEFINE_SCOPED(type, destroy)                                                               \
	__attribute__((unused)) static inline void destroy##_at_scope_end(                         \
		__typeof__(type) **guarded)                                                        \
	{                                                                                          \
		if (*guarded)                                                                      \
			destroy(*guarded);                                                         \
	}

// Disarms a guard and yields what it held.
#define TAKE(pointer) g_steal_pointer(&(pointer))

#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

// -1, 0 or 1, for sorting.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define CACHE_LINE 64
