// The stretches of time in which a recording may lack records. A thread can run on any CPU, so what
// one CPU lost casts doubt on all threads.
// Threads: one at a time. The result of losses_settle() is immutable.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"

// Of records.
struct loss_counts {
	uint64_t dated, total;
};

struct cpu_losses {
	uint64_t first, last, last_but_one; // The times of its samples; 0 if there is none.
	struct loss_counts counts;
};

struct loss {
	uint64_t after, before;
};

// A zeroed one is empty. What it is told must come in time order.
struct losses {
	VECTOR(struct cpu_losses) cpus;
	VECTOR(struct loss) known;
	struct loss_counts counts;
	GHashTable *cpu_by_id; // Each has 1 added. May be NULL.
	bool has_total_of_no_cpu;
};

void losses_copy(struct losses *to, const struct losses *from); // To an empty one.
void losses_deinit(struct losses *losses);

// Of each CPU's samples it needs the first, and the last two before a loss and before the end.
void losses_note_sample(struct losses *losses, uint32_t cpu, uint64_t time);
// A LOST record, which comes once the CPU's buffer has room again.
void losses_note_dated(struct losses *losses, uint32_t cpu, uint64_t time, uint64_t count);
// The CPU on which the event with that id was opened.
void losses_note_id(struct losses *losses, uint32_t cpu, uint64_t id);
// UINT32_MAX if none was noted.
uint32_t losses_cpu_of_id(const struct losses *losses, uint64_t id);
// A LOST_SAMPLES record, in which perf sums them up at the end, for each id.
void losses_note_total(struct losses *losses, uint64_t id, uint64_t count);
void losses_note_stretch(struct losses *losses, uint64_t after, uint64_t before);

struct loss_list {
	struct loss *items; // Sorted and disjoint. For g_free().
	size_t count;
};

// `is_overwritten` says that the buffers kept only their newest records.
struct loss_list losses_settle(const struct losses *losses, bool is_overwritten);
// The first that touches that time, or NULL.
const struct loss *loss_list_first(struct loss_list list, uint64_t start, uint64_t end);

static inline bool loss_list_touches(struct loss_list list, uint64_t start, uint64_t end)
{
	return loss_list_first(list, start, end);
}

// Higher numbers are those of no CPU.
#define MOST_CPUS_OF_LOSSES 65536
