// Books each sample to the causes of what it lacks, and to the files that are to blame. Every frame
// without a name has a cause, and so has every stack that does not reach its thread's start.
// Threads: each worker has its own, and they are added up at the end.
#pragma once

#include "output/doctor/cause.h"
#include "output/doctor/stack_needs.h"
#include "workers/selector.h"

// A sample counts once for each cause, however many of its frames have it.
struct cost {
	uint64_t samples[CAUSE_COUNT];
	uint64_t last_sample[CAUSE_COUNT];
};

// A module that frames lie in. A file may have many, as each function of a jitdump is one.
struct suspect {
	const struct module *module;
	struct cost *cost; // Its file's.
	cause_set causes;
	unsigned runtimes;
	const char *debug_file; // Of those that it lacks, the first by name.
};

struct examined_process {
	cause_set causes;
	unsigned runtimes;
	// Python's functions are missing only if no sample of the process has one.
	uint64_t samples_in_python, last_sample_in_python;
	bool has_generated_code;
};

struct examiner {
	struct symcache *cache;
	uint64_t samples, ends[STACK_END_COUNT];
	struct cost total;
	GHashTable *costs;		    // By a module of each file.
	GHashTable *suspects;		    // By module.
	GHashTable *processes;		    // By pid.
	struct examined_process *process;   // That of the sample at hand.
	const struct thread_name *name;	    // That of the last sample's thread.
	VECTOR(struct examined_site) sites; // By id.
	struct stack_needs needs;
};

void examiner_init(struct examiner *examiner, struct symcache *cache);
void examiner_deinit(struct examiner *examiner);
void examiner_note(struct examiner *examiner, const struct chunk_item *item,
		   const struct selected_sample *selected);
void examiner_add(struct examiner *sum, const struct examiner *examiner);
// Once all are added up, books what only a whole process shows.
void examiner_finish(struct examiner *sum);
