// The names that threads have had. Threads: one at a time adds; a name's public part is immutable.
#pragma once

#include "ingest/timeline/task_view.h"

struct thread_names;

struct thread_names *thread_names_create(void);
void thread_names_destroy(struct thread_names *names);

const struct thread_name *thread_names_intern(struct thread_names *names, const char *text);
// A new ":TID", equal to no other name.
const struct thread_name *thread_names_add_placeholder(struct thread_names *names, int32_t tid);
// From now on thread_names_text() gives `real` for the placeholder.
void thread_names_resolve(struct thread_names *names, const struct thread_name *placeholder,
			  const struct thread_name *real);

// Gives `names` its own version of one of `old`. NULL stays NULL.
const struct thread_name *thread_names_adopt(struct thread_names *names,
					     const struct thread_names *old,
					     const struct thread_name *name);
// What is resolved while this is set is taken back when it is cleared.
void thread_names_set_provisional(struct thread_names *names, bool is_provisional);

uint32_t thread_names_count(const struct thread_names *names);
const char *thread_names_text(const struct thread_names *names, uint32_t index);
