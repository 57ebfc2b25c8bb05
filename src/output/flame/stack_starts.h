// Whether the call paths of a flame tree's two sides line up. Stacks from DWARF begin at `_start`,
// and those from frame pointers some frames later: then no path of one side is on the other, and
// every box would look new. Threads: one at a time. Ownership: it borrows the tree.
#pragma once

#include "output/flame/flame_tree.h"

// The tree must have a base.
struct stack_starts *stack_starts_create(const struct flame_tree *tree);
void stack_starts_destroy(struct stack_starts *starts);
DEFINE_SCOPED(struct stack_starts, stack_starts_destroy)

// Whether, below the node of an event or a thread, the same functions run under outermost frames
// that only one side has. Work that only one side does makes no such difference.
bool first_frames_differ(struct stack_starts *starts, uint32_t top);
// The same for the names of an event's threads.
bool thread_names_differ(struct stack_starts *starts, uint32_t top);
