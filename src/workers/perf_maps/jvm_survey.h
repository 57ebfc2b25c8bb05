// Gathers from the stacks of a recording what freed_code.h needs, and turns its answer into the
// methods that are in doubt.
// Threads: each worker has a survey of its own, which one thread then adds up and judges.
#pragma once

#include "ingest/ingest.h"
#include "symcache/symcache.h"
#include "unwind/sites/stack.h"

struct jvm_survey;

struct surveyed_sample {
	int32_t pid;
	uint64_t time;
	const char *thread_name;
	bool has_callers; // Its event records them.
	const struct site *leaf;
	const struct stack *stack;
};

struct jvm_survey *jvm_survey_create(struct symcache *cache);
void jvm_survey_destroy(struct jvm_survey *survey);
// `whole` is the survey that this one will be added to.
void jvm_survey_add_sample(struct jvm_survey *survey, const struct jvm_survey *whole,
			   const struct surveyed_sample *sample);
void jvm_survey_add_all(struct jvm_survey *whole, const struct jvm_survey *survey);

// At the end of a pass.
void jvm_survey_add_records(struct jvm_survey *whole, const struct recording *recording,
			    const struct ingest *ingest);

// After the first. Returns whether it takes another, to see which methods ran in the
// markings that it has found.
bool jvm_survey_judge(struct jvm_survey *whole, const struct recording *recording);
// Last: the struct doubted_code of all processes.
GArray *jvm_survey_doubts(const struct jvm_survey *whole);
