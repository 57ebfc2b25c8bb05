// The callers that chains had lately, by their run-time addresses. They are few and make up most of
// every chain, so this spares most frames their mapping and the search among all sites.
// Threads: each worker has its own.
#pragma once

#include "unwind/sites/frames.h"

#define KNOWN_CALLER_SLOTS 8192

// A zeroed one is empty. A caller takes the place of any other that has its slot.
struct known_callers {
	struct known_caller {
		uint64_t address, scope;
		const struct site *site;
		uint32_t id;
	} slots[KNOWN_CALLER_SLOTS];
};

// All else that decides the site of an address. Never 0.
static inline uint64_t caller_scope(const struct code_context *context, bool is_return_address)
{
	return address_space_serial(context->space) * 2 + is_return_address + 1;
}

static inline size_t known_caller_slot(uint64_t address)
{
	return (address ^ address >> 11) % KNOWN_CALLER_SLOTS;
}

static inline const struct known_caller *known_caller_find(const struct known_callers *known,
							   uint64_t scope, uint64_t address)
{
	const struct known_caller *caller = &known->slots[known_caller_slot(address)];
	return caller->address != address || caller->scope != scope ? NULL : caller;
}

// Only for an address that is mapped.
static inline void known_callers_add(struct known_callers *known, uint64_t scope, uint64_t address,
				     const struct cached_site *site)
{
	known->slots[known_caller_slot(address)] =
		(struct known_caller){ address, scope, site->site, site->id };
}

// Appends those from `word` on that are known, and returns the first other word. The caller sees to
// it that there is room.
static inline const unaligned_u64 *known_callers_push(struct known_callers *known, uint64_t scope,
						      const unaligned_u64 *word,
						      const unaligned_u64 *end,
						      struct frames *frames)
{
	// A copy, which the compiler knows that no store changes.
	struct frames found = *frames;
	for (; word < end; word++) {
		const struct known_caller *caller = known_caller_find(known, scope, *word);
		if (!caller)
			break;
		frames_push(&found, *word,
			    &(struct cached_site){ .site = caller->site, .id = caller->id }, false);
	}
	frames->depth = found.depth;
	return word;
}
