// The sink of `record`: converts samples as perf takes them, into a file that is whole at any time.
// Unlike with `inject`, the events keep their fields for registers and stack copies. Those are
// empty, but in a sample whose binary cannot be read, which can so be unwound later. Threads: the
// pool's creator, while the pipeline stands.
#pragma once

#include "output/destination.h"
#include "workers/pipeline.h"
#include "workers/selector.h"

struct conversion_counts {
	uint64_t samples, kept_copies;
	uint64_t stacks, complete_stacks; // Of those that were unwound, and Go's chains.
	uint64_t avoidable_cuts;	  // Of the others, those that `doctor` has a remedy for.
};

struct live_conversion;

struct live_conversion_options {
	struct selection_options selection;
	struct destination to;
	bool is_pipe; // Else that is an empty, regular file.
	// A stack that ends in generated code keeps its copy too, as Java writes its map at exit.
	bool awaits_maps;
};

// Writes a recording without samples.
struct error *live_conversion_create(const struct recording *recording, struct symcache *cache,
				     const struct live_conversion_options *options,
				     struct live_conversion **ret);
void live_conversion_destroy(struct live_conversion *conversion);
DEFINE_SCOPED(struct live_conversion, live_conversion_destroy)

// For chunks in file order.
struct sink *live_conversion_sink(struct live_conversion *conversion);
// Writes all that has been converted. If that fails, a file stays as it was.
struct error *live_conversion_flush(struct live_conversion *conversion);
// For when the recording's feature sections have changed since.
struct error *live_conversion_write_features(struct live_conversion *conversion);

struct conversion_counts live_conversion_counts(const struct live_conversion *conversion);
// The set of all modules that samples and their stacks have fallen into.
GHashTable *live_conversion_modules(const struct live_conversion *conversion);
