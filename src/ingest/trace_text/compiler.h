// What the parts of a printer share while it is compiled.
#pragma once

#include <event-parse.h>

#include "base/arena.h"
#include "ingest/trace_text/payload.h"

// Printing recurses as deep as the format nests.
#define MOST_NESTING 256

struct compiler {
	struct tep_event *event;
	const struct trace_fields *fields;
	GHashTable *kernel_strings;
	struct arena *arena;
	unsigned nesting;
	// What the value at hand depends on: a field, and whether there are others.
	const struct trace_field *field_used;
	bool uses_more_fields;
	bool has_failed; // The format makes no sense. What was compiled must not run.
};

#define COMPILED(compiler, ...)                                                                    \
	({                                                                                         \
		__auto_type made = __VA_ARGS__;                                                    \
		(__typeof__(&made))arena_copy((compiler)->arena, &made, sizeof(made));             \
	})

static inline void *compiler_fail(struct compiler *compiler)
{
	compiler->has_failed = true;
	return NULL;
}

// These two give NULL, and fail, if there is no such field.
const struct trace_field *compile_field_name(struct compiler *compiler, const char *name);
// The one that an argument names, directly or through a macro such as __get_str().
const struct trace_field *compile_field(struct compiler *compiler,
					const struct tep_print_arg *argument);
