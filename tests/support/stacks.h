// Runs a recording through the pipeline and the unwinder, and keeps every stack for a test to see.
#pragma once

#include "base/code/stack_end.h"
#include "support/sampled.h"
#include "symcache/symcache.h"
#include "workers/pipeline.h"

struct found_frame {
	uint64_t address;   // As the unwinder gives it.
	const char *module; // Its short name.
	uint64_t offset;
	bool is_anonymous; // Then the offset is a run-time address.
	bool is_return_address;
	const char *names; // As in "inner (inlined) < outer"; "?" where there is no symbol.
};

struct found_stack {
	uint64_t time;
	int32_t pid, tid;
	const char *thread_name;
	const struct found_frame *frames; // Innermost first.
	uint32_t depth;
	enum stack_end end;
	const char *chain; // The frames' names, joined by " < ".
};

struct found {
	const struct found_stack *stacks; // In time order.
	size_t count;
	const char *warnings; // One a line.
};

struct stack_search {
	const char *path;   // Default: "perf.data".
	unsigned jobs;	    // Default: 2.
	uint32_t max_stack; // Default: TRUTH_MAX_FRAMES.
	bool stitches;
	enum chunk_order order;
	struct symcache_options symcache; // Inlines are always on.
	// Called by a worker before it looks at a chunk, which it may hold up.
	void (*before_chunk)(const struct chunk *chunk);
};

#define find_stacks(...) search_stacks(&(struct stack_search){ __VA_ARGS__ })
struct found search_stacks(const struct stack_search *search);

// How many chains match a Perl-style regular expression.
size_t count_chains(struct found found, const char *pattern);
size_t count_ends(struct found found, enum stack_end end);

// Each stack that starts in the function `leaf` must match `pattern`, and there must be one.
void assert_chains(struct found found, const char *leaf, const char *pattern);

// Each sample must have exactly the true frames, as far as its stack copy leads, and must tell
// rightly whether it is complete.
void assert_true_stacks(struct found found, struct truth truth);
// The same, but a stack may end early.
void assert_no_wrong_frames(struct found found, struct truth truth);

// Finds the stacks, and requires the fast walks and the general one to agree on them.
#define find_stacks_both_ways(...) search_stacks_both_ways(&(struct stack_search){ __VA_ARGS__ })
struct found search_stacks_both_ways(const struct stack_search *search);
