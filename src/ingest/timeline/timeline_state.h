// What timeline.c, which follows threads and processes, shares with timeline_mappings.c, which
// follows what they map. Private to those two.
#pragma once

#include "ingest/timeline/history.h"
#include "ingest/timeline/jit_code.h"
#include "ingest/timeline/timeline.h"

struct process {
	int32_t pid;
	uint64_t started_at;	   // As in struct recorded_process.
	bool was_forked;	   // Likewise.
	struct history mappings;   // See timeline_mappings_until().
	struct jit_code *jit_code; // NULL unless it has mapped a jitdump file.
	// Where it has mapped memory for code since then. Only whether there is a module counts.
	struct address_space *code_memory;
	size_t thread_count; // The process is forgotten with its last thread.
	struct mapping last_data_mapping;
};

struct timeline {
	const struct recording *recording;
	struct module_namer *namer;
	struct thread_names *names;
	GHashTable *threads, *processes;
	// A guest is a process without threads, under its hypervisor's pid; 0 is any other.
	GHashTable *guests;
	const struct process *last_asked; // Of `processes`, by timeline_can_skip(). May be NULL.
	struct history kernel;
	GQueue exits; // Of struct exit, oldest first.
	struct {
		int32_t pid; // 0 unless perf started one.
		int64_t living_threads;
	} command;
	uint64_t needed_since;
	bool keeps_data_mappings;
	struct mapping_log *log; // May be NULL.
};

// Adds the process if it is new.
struct process *process_table_get(GHashTable *processes, int32_t pid);

// JIT functions come from a file, not from records, so they are added as they are asked for.
struct history *timeline_mappings_until(struct timeline *timeline, struct process *process,
					uint64_t time);
void timeline_add_guest_modules(struct timeline *timeline, int32_t pid, uint64_t time);
// Whether it is a mapping that would change nothing.
bool timeline_can_skip(struct timeline *timeline, const struct change *change);
// False if the record is malformed.
bool timeline_apply_mmap(struct timeline *timeline, const struct record *record, uint64_t time);
bool timeline_apply_ksymbol(struct timeline *timeline, const struct record *record, uint64_t time);
