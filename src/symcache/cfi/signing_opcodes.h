// AArch64's tables say where a return address is signed. The unwinder strips every signature and
// need not know, but libdw gives a function up at the opcodes that came with PAuth_LR.
// Threads: any.
#pragma once

#include "symcache/elf/elf_file.h"

#define CFA_SET_RA_STATE 0x2b // Has two numbers as operands.
#define CFA_NEGATE_RA_STATE_WITH_PC 0x2c

// Turns them into ones that do nothing, in a copy of .eh_frame or .debug_frame. Accepts NULL.
void signing_opcodes_blank(const struct elf_file *file, Elf_Data *table, bool is_eh_frame);
