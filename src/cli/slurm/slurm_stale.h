// Finds the parts in a work folder that would now come out otherwise, as a binary, a debug file or
// another source of names has come, gone or changed. Each task that reads inputs lists the files
// that it looked for, in STEM.files.
#pragma once

#include "cli/slurm/slurm_plan.h"

// Removes those parts, and all that was merged from them. No job of the plan may be running.
struct error *plan_remove_stale(const struct plan *plan);
