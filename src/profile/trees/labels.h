// Labels: what the boxes of a flame graph stand for. Functions share one at SAME_FUNCTION, or
// at SAME_ACROSS_BUILDS if there is a base. So does all code of a binary that has no name.
// Ownership: the table borrows from its profiles.
#pragma once

#include "base/code/thread_state.h"
#include "base/threads/pool.h"
#include "profile/profile.h"

#define UNKNOWN_NAME "[unknown]"

enum label_kind {
	LABEL_USER,
	LABEL_INLINED,
	LABEL_KERNEL,
	LABEL_KERNEL_INLINED,
	LABEL_JIT,
	// These are no code.
	LABEL_THREAD,
	LABEL_INCOMPLETE, // Stands for the callers that could not be found.
	LABEL_FOLDED,	  // Stands for the callees that were left out.
	LABEL_EVENT,
	// The markers of wall-clock time. Those of states are in the order of enum thread_state.
	LABEL_WAKER,
	LABEL_RUNNING,
	LABEL_RUNNABLE,
	LABEL_SLEEPING,
	LABEL_UNINTERRUPTIBLE,
	LABEL_SLEEPING_UNSPLIT,
	LABEL_UNINTERRUPTIBLE_UNSPLIT,
	LABEL_SLEEPING_UNMEASURED,
	LABEL_UNINTERRUPTIBLE_UNMEASURED,
	LABEL_UNKNOWN_STATE,
	LABEL_KIND_COUNT,
};
_Static_assert(LABEL_KIND_COUNT - LABEL_RUNNING == STATE_COUNT, "a kind for each state");

// The profile that is shown, and the one that it is compared with.
enum side {
	SIDE_SHOWN,
	SIDE_BASE,
	SIDE_COUNT,
};

struct label {
	const char *name; // Printable, and valid in XML and JSON. "[BINARY]" for code without one.
	enum label_kind kind;
	uint32_t event;		     // Of a LABEL_EVENT.
	const struct module *module; // Of code.
	const char *source;	     // Where the function starts. NULL if unknown.
	bool is_of_runtime;	     // Any code waits through it.
	bool has_more_sources;	     // Functions of this name are in other source files too.
};

struct label_table {
	struct label *labels; // By name, but events come last and in their own order.
	uint32_t count;

	// Indexes into `labels`.
	uint32_t *of_function[SIDE_COUNT], *of_comm[SIDE_COUNT];
	uint32_t *of_event; // Of the shown profile.
	uint32_t *of_end;   // By enum stack_end.
	uint32_t other_threads, folded;

	uint32_t *indexes; // Holds the arrays above.
	struct arena names;
};

// For a format that has nothing but names: edits one in place. Equal results share a label.
typedef void label_rewriter(GString *name);

// The base and `rewrite` may be NULL.
struct label_table *label_table_create(struct pool *pool,
				       const struct profile *const profiles[SIDE_COUNT],
				       label_rewriter *rewrite);
void label_table_destroy(struct label_table *table);
DEFINE_SCOPED(struct label_table, label_table_destroy)

// Sets `out` to any text as a label would have it.
void label_spell_text(const char *text, GString *out);
// As in "kernel-inlined".
const char *label_kind_name(enum label_kind kind);
