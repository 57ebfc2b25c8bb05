// The successive versions of one thread's name, or of one process's or kernel's mappings.
// A zeroed history is empty. It holds a reference to each address space in it.
#pragma once

#include "base/vector.h"
#include "ingest/timeline/task_view.h"

struct history {
	VECTOR(struct task_view) versions; // By rising `since`.
	size_t oldest;			   // The versions before it are forgotten.
	bool has_forgotten;
};

struct history history_copy(const struct history *history);
void history_deinit(struct history *history);

// Takes its own references. A version that comes too late takes effect with the newest one.
// Forgets those that were replaced before `needed_since`.
void history_add(struct history *history, struct task_view version, uint64_t needed_since);
// An empty view if there is none.
struct task_view history_newest(const struct history *history);
// The version in effect at `time`; an empty one if that is forgotten. Lowers `next_change` to when
// it ends, if that is sooner.
struct task_view history_at(const struct history *history, uint64_t time, uint64_t *next_change);

void task_view_ref(const struct task_view *view);
void task_view_unref(const struct task_view *view);
