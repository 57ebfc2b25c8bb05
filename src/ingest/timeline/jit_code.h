// The functions that the JIT compilers of one process made, as mappings in the order of their
// times. A compiler announces its jitdump file by mapping it.
// Threads: one at a time.
#pragma once

#include "ingest/timeline/module_namer.h"

struct jit_code;

bool path_is_jitdump(const char *path);

// Borrows both.
struct jit_code *jit_code_create(const struct recording *recording, struct module_namer *namer,
				 struct recorded_process process);
// Has the functions that are not yet taken.
struct jit_code *jit_code_copy(const struct jit_code *code);
// For a child, which starts with its parent's mappings and may add to its parent's files.
struct jit_code *jit_code_fork(const struct jit_code *parent, struct recorded_process child);
void jit_code_destroy(struct jit_code *code);
// Its modules become `table`'s.
void jit_code_move_modules(struct jit_code *code, struct module_table *table);

// Reads the file that the process has mapped, or warns. Returns whether it is used.
bool jit_code_add_file(struct jit_code *code, const struct mmap_record *mmap);

// Makes those of the struct doubted_code that are the process's ambiguous, for their time.
void jit_code_add_doubts(struct jit_code *code, const GArray *doubts);

// When the next mapping takes effect; UINT64_MAX if there is none.
uint64_t jit_code_next_time(struct jit_code *code);
struct mapping jit_code_take_next(struct jit_code *code);
