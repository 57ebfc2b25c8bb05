// The functions that a worker has had to look into, and whom their machine code calls. Each is
// decoded at most once, and only for the stacks that need mending.
// Threads: each worker has its own. Results last as long as the table.
#pragma once

#include "arch/arch.h"
#include "unwind/sites/site_cache.h"

// A call, or a jump that leaves the function.
struct transfer {
	struct link target;
	uint64_t next; // The offset of the instruction after it.
	bool is_call;
	// A call before the function makes its frame: Go's for more stack, or that of -mfentry.
	bool precedes_frame;
	bool is_indirect; // Then nothing is known of its target.
};

// What decoding tells. Immutable, shared by all workers, and freed with the symcache.
struct function_code {
	bool is_understood; // All of its instructions were.
	bool has_calls;
	bool may_jump_anywhere; // Through a pointer, and no table shows that to be a switch.
	bool keeps_frame;	// It has set the frame pointer by the time that it calls.
	// In the prologue, where no function is inlined; for a call whose place is not known.
	uint64_t prologue;
	// After the first instruction that writes the frame pointer; UINT64_MAX if none does.
	uint64_t fp_written;
	const struct transfer *transfers;
	uint32_t transfer_count;
};

struct function {
	const struct module *module;
	uint64_t start, size;
	const struct function_code *code; // NULL until function_decode().

	// These are call_search.c's.
	uint64_t last_search;
	unsigned searched_calls; // A bit for each number of calls with which that search came.
	const struct known_routes *known_routes;
};

struct function_table {
	struct site_cache *cache;
	GHashTable *functions;
	GHashTable *places;		   // Of struct function, by any offset that was asked for.
	VECTOR(struct function *) by_site; // By id.
	uint64_t searches;
	struct arena arena;
};

void function_table_init(struct function_table *table, struct site_cache *cache);
void function_table_deinit(struct function_table *table);

// NULL if neither a symbol nor an unwind table gives its extent.
struct function *function_at(struct function_table *table, const struct module *module,
			     uint64_t offset);
// `id` is the site's, which spares a cache miss on it.
struct function *function_of_site(struct function_table *table, const struct site *site,
				  uint32_t id);
void function_decode(struct function_table *table, struct function *function);
// Whether the nearest functions on both sides that make calls have a frame for them, as all do that
// are compiled with frame pointers.
bool function_lies_among_frames(struct function_table *table, const struct function *function);

// NULL unless the module is a program or library whose code we can decode.
const struct arch *arch_of_module(struct site_cache *cache, const struct module *module);
bool is_go_module(struct site_cache *cache, const struct module *module);
// Whether signal handlers return to that offset.
bool starts_signal_return(struct site_cache *cache, const struct module *module, uint64_t offset);
// Reads the call or jump that `instruction` is. False if it is neither.
bool transfer_read(struct symcache *cache, const struct module *module, uint64_t offset,
		   const struct instruction *instruction, struct transfer *ret);

// Whether the unwind table says that the frame pointer there is not the function's own, so that a
// chain of frame pointers skips its caller.
bool table_says_frameless(struct site_cache *cache, const struct arch *arch,
			  const struct site *site);
