// Hands a plan to Slurm, through sbatch and squeue.
#pragma once

#include "cli/slurm/slurm_plan.h"

// Submits the tasks that are needed: one array for each level, which waits for the one below. The
// jobs' ids are noted in the work folder. If one is refused, the others are cancelled.
struct error *jobs_submit(const struct plan *plan, const char *const *sbatch_options);
// Returns once no job that the work folder notes is left in the queue, and tells of progress.
struct error *jobs_wait(struct plan *plan);
