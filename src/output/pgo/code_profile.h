// The counts of one event in one binary, by ELF address: what the formats are made from.
// Threads: immutable once built. Ownership: it borrows the program.
#pragma once

#include "arch/arch.h"
#include "output/pgo/code_counts.h"
#include "symcache/program.h"

struct trace_slice {
	const struct trace *items;
	size_t count;
};

// A function that was sampled, or that a recorded branch touches.
struct counted_function {
	const struct program_function *symbol;
	uint64_t samples;
	struct trace_slice arrivals;   // Those whose `to` is in it.
	struct trace_slice departures; // Those whose `from` is.
};

struct code_profile {
	struct program *program;
	const struct arch *arch;
	const struct counted_event *event;
	bool has_branches;		 // Else each trace is a sampled instruction.
	uint64_t samples, event_samples; // In the binary, and anywhere.

	VECTOR(struct counted_function) functions; // By address.
	VECTOR(struct trace) by_target, by_source;
};

// Takes the event that has most of the program's branches, or else of its samples, and warns of the
// others. Some count must be of the program.
struct error *code_profile_create(const struct run *run, struct symcache *cache,
				  struct program *program, const struct code_counts *counts,
				  struct code_profile **ret);
void code_profile_destroy(struct code_profile *profile);
DEFINE_SCOPED(struct code_profile, code_profile_destroy)

// How much of a code profile has gone into a file.
struct coverage {
	uint64_t samples;
	size_t functions;
	uint64_t runs, bad_runs; // The bad ones cannot have run as the branch stacks say.
};

static inline void coverage_add(struct coverage *sum, struct coverage part)
{
	sum->samples += part.samples;
	sum->functions += part.functions;
	sum->runs += part.runs;
	sum->bad_runs += part.bad_runs;
}
