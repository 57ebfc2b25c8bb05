// Works out which module a mapping holds, from its path and the recording's build ids.
// Threads: one at a time.
#pragma once

#include "ingest/evidence/process_lives.h"
#include "ingest/timeline/address_space.h"
#include "ingest/timeline/jit_file.h"

struct module_namer;

// Knows the build ids of the recording's BUILD_ID section.
struct module_namer *module_namer_create(const struct recording *recording, record_walk *walk);
void module_namer_destroy(struct module_namer *namer);
// Forgets all files, and the processes but for `living`, which has pointers to pids as its keys.
void module_namer_forget(struct module_namer *namer, GHashTable *living);
// What it learns of files while this is set is taken back when it is cleared.
void module_namer_set_provisional(struct module_namer *namer, bool is_provisional);

struct process_lives *module_namer_lives(struct module_namer *namer); // Borrowed.

void module_namer_add_build_id(struct module_namer *namer, const struct build_id_record *record);
// The result has no module if the mapping holds no code.
struct mapping module_namer_mmap(struct module_namer *namer, const struct mmap_record *record);
struct mapping module_namer_ksymbol(struct module_namer *namer,
				    const struct ksymbol_record *record);
// Code that the process made itself.
struct mapping module_namer_anonymous(struct module_namer *namer, struct recorded_process process,
				      uint64_t start, uint64_t size);
// The struct doubted_code of all processes, or NULL. The first call may take a pass of its own.
const GArray *module_namer_doubts(struct module_namer *namer, struct recorded_process jvm);
// One function of it.
const struct module *module_namer_jit_function(struct module_namer *namer, int32_t pid,
					       const struct jit_file *file,
					       const struct jitdump_entry *load);
