// A listing is one function's instructions, mixed with its source lines, each with its samples.
// Threads: any may make listings with the same annotator; a listing is immutable.
// Ownership: a listing borrows from its annotator, the symcache and the profile. Its texts are
//   users' text, unescaped.
#pragma once

#include "annotate/hits.h"
#include "annotate/source_files.h"
#include "arch/disassembler.h"
#include "symcache/symcache.h"

struct annotator {
	struct symcache *cache; // Must find lines.
	struct source_files *sources;
	enum assembly_syntax syntax;
	bool shows_bytes; // Each instruction's text starts with them.
	bool shows_types; // It ends with the type of the data that it touches.
};

enum line_kind {
	LINE_INSTRUCTION,
	LINE_SOURCE, // Heads the instructions up to the next source line, and has their sum.
};

struct listing_line {
	enum line_kind kind;
	const char *text; // "" for a source line whose file cannot be read.
	struct hit_tally tally;
	const struct site_names *origin; // Where in the source the code comes from.
	uint64_t address, offset;	 // As objdump shows it, and in the module.
	bool has_target; // It jumps to or calls `target_offset`, in a known function.
	uint64_t target_offset;
};

struct listing {
	const char *name;
	const struct module *module;
	const struct profile_event *event;
	uint64_t address, offset, size;
	struct hit_tally tally;
	GArray *lines; // Of struct listing_line.
	// Of struct listing_line: each source line that has samples once, the hottest first.
	GArray *summary;
	// A source file that is newer than the binary, and whose text is left out; or NULL.
	const char *changed_source;
	struct arena texts;
};

// Lists the function that holds `offset`. The error is only the cause: it names no function.
struct error *listing_create(const struct annotator *annotator, const struct hits *hits,
			     const struct module *module, uint64_t offset, struct listing **ret);
void listing_destroy(struct listing *listing);
DEFINE_SCOPED(struct listing, listing_destroy)

// The line of the summary for that place in the source; NULL if it has no samples.
const struct listing_line *listing_summary_line(const struct listing *listing,
						const struct site_names *origin);
