// symcache: all that is known of the code at an address: its unwind rule, function, inlined
// functions and source lines.
// Threads: any thread may call any function but create, destroy and those that say otherwise.
//   A hit reads an RCU table or one published pointer and takes no lock. A miss may wait for the
//   file or the compilation unit that it needs; of two racing results, the first wins.
// Ownership: results are borrowed, immutable and valid until symcache_destroy().
// Nothing here fails: what cannot be found is absent from the result, and `run` gets a warning.
#pragma once

#include <time.h>

#include "base/code/tiers.h"
#include "base/run/run.h"
#include "symcache/cfi/unwind_rule.h"
#include "symcache/common/debug_lack.h"
#include "symcache/common/module_file.h"
#include "symcache/common/options.h"
#include "symcache/common/source_frame.h"

// A distinct place in code. `module->kind` says what `offset` means.
struct site {
	const struct module *module;
	uint64_t offset;
	bool is_return_address; // Then all that is asked of the site is looked up one byte back.
	uint32_t id;		// Small, and depends on the threads' timing: never output it.
};

struct site_names {
	// The inlined functions, innermost first, and last the real one that holds them.
	const struct source_frame *frames;
	uint32_t frame_count;	  // At least 1.
	bool is_named_by_address; // No symbol holds it, and its name is "FILE+0xSTART".
	// Of the real function, counted as the site's offset is.
	uint64_t symbol_offset, symbol_size;
};

// The real function's name, if a symbol gives it.
static inline const char *site_names_symbol(const struct site_names *names)
{
	return names->is_named_by_address ? NULL : names->frames[names->frame_count - 1].name;
}

struct function_extent {
	uint64_t offset, size; // As in struct site_names. Zeros if no symbol holds the site.
	enum managed_kind managed;
};

struct data_symbol {
	const char *name; // NULL if there is none.
	uint64_t displacement;
};

// Where the dynamic linker sends a call.
struct link {
	const char *name; // Not demangled. NULL if the function is in the same module, at `offset`.
	uint64_t offset;
	bool is_resolver; // That is an IFUNC's resolver, which chooses the function at run time.
};

struct module_debug_data {
	bool has_all_symbols; // Not just the exported ones.
	bool has_dwarf;
};

struct code_place {
	uint16_t elf_machine;
	uint64_t address; // As objdump shows it.
	time_t modified;  // When the binary was; 0 if it came from memory.
};

struct shared_table;
struct symcache;

struct symcache *symcache_create(const struct run *run, const struct symcache_options *options);
void symcache_destroy(struct symcache *cache); // Only once the workers are idle.
DEFINE_SCOPED(struct symcache, symcache_destroy)

// Equal sites have the same address. The site's module is the settled one (see settle.h), so it may
// differ from `module` in its build id and evidence.
const struct site *symcache_site(struct symcache *cache, const struct module *module,
				 uint64_t offset, bool is_return_address);
// For work that may never be wanted: whether the site's rule is to be had from a file that is open
// already. If so, it starts to fetch the site's place from memory.
bool symcache_expect_site(struct symcache *cache, const struct module *module, uint64_t offset);
// The id must be that of a site which the calling thread has got before.
const struct site *symcache_site_with_id(struct symcache *cache, uint32_t id);

struct unwind_rule symcache_rule(struct symcache *cache, const struct site *site);
// The whole row of the unwind table that the rule was compiled from; NULL if there is none.
const struct cfi_row *symcache_cfi_row(struct symcache *cache, const struct site *site);
bool symcache_is_go(struct symcache *cache, const struct module *module);
// Copies code or constants from the module's file. False if it does not have them.
bool symcache_read(struct symcache *cache, const struct module *module, uint64_t offset, void *out,
		   size_t size);
// The same, but also of generated code. That need not keep the calling convention, so an unwinder
// follows it only where the frame pointer is in doubt.
bool symcache_instructions(struct symcache *cache, const struct module *module, uint64_t offset,
			   void *out, size_t size);
// False if no file holds that code.
bool symcache_place(struct symcache *cache, const struct module *module, uint64_t offset,
		    struct code_place *ret);

// Each looks for its files, if nothing has yet.
struct module_file symcache_module_file(struct symcache *cache, const struct module *module);
// The recorded one unless that is void, else that of the file that ran.
struct build_id symcache_build_id(struct symcache *cache, const struct module *module);
struct module_debug_data symcache_module_debug_data(struct symcache *cache,
						    const struct module *module);

const struct site_names *symcache_names(struct symcache *cache, const struct site *site);
// For a cache that finds inlines or lines. Is not cached.
struct debug_lack symcache_debug_lack(struct symcache *cache, const struct site *site);
// Takes no DWARF, unlike the names. Is not cached.
struct function_extent symcache_function_extent(struct symcache *cache, const struct site *site);
// The same for an offset, and by the unwind table where no symbol holds it.
struct function_extent symcache_code_extent(struct symcache *cache, const struct module *module,
					    uint64_t offset);
// The variable or function that lies `distance` bytes from the code at `offset`, once loaded.
struct data_symbol symcache_data_symbol(struct symcache *cache, const struct module *module,
					uint64_t offset, int64_t distance);
// Where unwinders leave each other what they have decoded. An entry is one block, for g_free().
struct shared_table *symcache_decoded_functions(struct symcache *cache);
// A new table for a caller's own results about sites. It goes with the cache, and its entries to
// g_free(). Not while workers run.
struct shared_table *symcache_add_table(struct symcache *cache);
// False unless the code at `offset` is a PLT stub, or a call or jump through a slot of the GOT.
bool symcache_link_at(struct symcache *cache, const struct module *module, uint64_t offset,
		      struct link *ret);
// False unless the module exports a function of that name.
bool symcache_export(struct symcache *cache, const struct module *module, const char *name,
		     struct link *ret);
// Whether the function there may, by its name and by what its module imports.
bool symcache_may_handle_signals(struct symcache *cache, const struct module *module,
				 uint64_t offset);

// These three are for the pool's creator, while the workers are idle.
// Warns of the files that could not be used, one line per cause. symcache_destroy() does it too.
void symcache_flush_warnings(struct symcache *cache);
// The `other` cache's site for one of `cache`. It looks for a perf map anew.
const struct site *symcache_site_in(struct symcache *other, struct symcache *cache,
				    const struct site *site);
// Ids so far are below this. The site of one that stayed unused has no module.
uint32_t symcache_site_id_limit(const struct symcache *cache);
// Works out the names of many sites on the pool, so that symcache_names() then hits. Skips NULLs.
void symcache_prepare_names(struct symcache *cache, const struct site *const *sites, size_t count);
