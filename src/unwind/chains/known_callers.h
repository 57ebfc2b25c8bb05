// The callers that chains had lately, by their run-time addresses. They are few and make up most of
// every chain, so this spares most frames their mapping and the search among all sites.
// Threads: each worker has its own.
#pragma once

#include "unwind/sites/frames.h"

#define KNOWN_CALLER_SLOTS 2048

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

static inline struct known_caller *known_caller_slot(struct known_callers *known, uint64_t address)
{
	return &known->slots[(address ^ address >> 11) % KNOWN_CALLER_SLOTS];
}

// Only for an address that is mapped.
static inline void known_callers_add(struct known_callers *known, uint64_t scope, uint64_t address,
				     const struct cached_site *site)
{
	*known_caller_slot(known, address) =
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
		const struct known_caller *caller = known_caller_slot(known, *word);
		if (caller->address != *word || caller->scope != scope)
			break;
		frames_push(&found, *word,
			    &(struct cached_site){ .site = caller->site, .id = caller->id }, false);
	}
	frames->depth = found.depth;
	return word;
}
