// One table of call frame information, and the compiler from its rows to unwind rules.
// Threads: any. A lock guards libdw's state for the microsecond that a row takes.
#pragma once

#include "symcache/cfi/unwind_rule.h"
#include "symcache/elf/elf_file.h"

struct cfi_table;

// Each gives NULL if the file has no such table.
struct cfi_table *cfi_table_open_eh_frame(const struct elf_file *file);
struct cfi_table *cfi_table_open_debug_frame(const struct elf_file *file);
void cfi_table_close(struct cfi_table *table); // Accepts NULL.

// False if the table does not cover the address.
bool cfi_table_read_row(struct cfi_table *table, uint64_t elf_addr, struct cfi_row *row);
void cfi_row_deinit(struct cfi_row *row);

struct unwind_rule cfi_row_compile(const struct cfi_row *row, uint16_t elf_machine);
// The reverse, for a rule that came from no table. False unless it names a caller.
bool cfi_row_from_rule(struct unwind_rule rule, uint16_t elf_machine, struct cfi_row *row);
