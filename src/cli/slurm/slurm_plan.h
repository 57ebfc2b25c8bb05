// The work of `fastreport slurm`: a tree of merges, each a shell script in the work folder. A
// task's files are named by a hash of its inputs and options, so a changed input redoes
// only the tasks above it. Which files give names is known only afterwards: see slurm_stale.h.
#pragma once

#include <stdbool.h>

#include "base/error.h"

#define MOST_TASKS 1000 // Slurm's default limit for an array.

struct plan_options {
	const GPtrArray *inputs; // Of paths.
	const char *output, *folder;
	uint32_t tasks; // At most this many read the inputs.
	uint32_t fan_in;
	const char *const *merge_options; // For the tasks that read the inputs.
};

struct task {
	char *stem; // An absolute path. With .sh it is the script, with .log its messages.
	char *result;
	char *script;
	bool is_needed; // Its result is missing, and so is every one above it.
};

struct plan {
	char *folder; // Absolute.
	GPtrArray
		*levels; // Of GArray of struct task. The last level has one, which also publishes.
	uint32_t fan_in;
};

// Only looks at the inputs; writes nothing.
struct error *plan_create(const struct plan_options *options, struct plan **ret);
void plan_destroy(struct plan *plan);
DEFINE_SCOPED(struct plan, plan_destroy)

static inline struct task *plan_root(const struct plan *plan)
{
	return (struct task *)((GArray *)plan->levels->pdata[plan->levels->len - 1])->data;
}

#define FOR_EACH_TASK(each, level)                                                                 \
	for (struct task *each = (struct task *)((GArray *)(level))->data,                         \
			 *end_of_level = each + ((GArray *)(level))->len;                          \
	     each < end_of_level; each++)

// Looks at the folder and sets each task's `is_needed`. Returns how many are.
unsigned plan_review(struct plan *plan);
unsigned plan_task_count(const struct plan *plan);
