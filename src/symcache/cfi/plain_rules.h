// The short way from .eh_frame to the rule of an ordinary function. libdw works out every register,
// allocates, and needs a lock, which in a program as large as a compiler was a tenth of a run. This
// follows three values in place, and leaves all that is unusual to libdw.
// Threads: any. It only reads the file.
#pragma once

#include "symcache/cfi/unwind_rule.h"
#include "symcache/common/range_map.h"
#include "symcache/elf/elf_file.h"

// False if libdw must be asked. Otherwise the rule is the one that cfi_row_compile() would give.
bool plain_rule_find(const struct elf_file *file, uint64_t elf_addr, struct unwind_rule *rule);
// The same for an .eh_frame that is in no ELF file, and lies at `table_addr`.
bool plain_rule_in_table(uint16_t elf_machine, struct bytes eh_frame, uint64_t table_addr,
			 uint64_t address, struct unwind_rule *rule);
// The code that the entry for `elf_addr` covers. False if there is none, or if it is unusual.
bool plain_rule_extent(const struct elf_file *file, uint64_t elf_addr, uint64_t *start,
		       uint64_t *size);
// The same of all entries, for a file without .eh_frame_hdr. Finishes the map.
void plain_rule_list_extents(const struct elf_file *file, struct range_map *map);
