// The mappings of code in one process, or in the kernel, at one moment.
// Threads: a space is immutable, and its reference count is atomic, so any may use or drop one.
// A change makes a new space that shares most of the old one, so a fork or a snapshot is one more
// reference. NULL is the empty space.
#pragma once

#include "base/code/module.h"

struct mapping {
	uint64_t start, end;
	uint64_t bias;		     // A run-time address minus this is the module's offset.
	const struct module *module; // NULL where there is no code.
};

// One without code.
static inline struct mapping mapping_of_range(uint64_t start, uint64_t size)
{
	return (struct mapping){ .start = start, .end = start + MIN(size, UINT64_MAX - start) };
}

struct address_space;

// Returns a new reference to `space` with `mapping` laid over it.
struct address_space *address_space_with(struct address_space *space, struct mapping mapping);
struct address_space *address_space_ref(struct address_space *space);
void address_space_unref(struct address_space *space);

// The one change in place, for while no other thread uses the space: its modules become `table`'s.
void address_space_move_modules(struct address_space *space, struct module_table *table);

// A number that no other space of this run has, even after it is freed. For keying caches.
uint64_t address_space_serial(const struct address_space *space);
// Returns a range around `address` in which the answer is the same; maybe not the whole mapping.
struct mapping address_space_find(const struct address_space *space, uint64_t address);
// False only if the range holds no code.
bool address_space_touches(const struct address_space *space, uint64_t start, uint64_t end);
