// CPython 3.12 and later can call each Python function through a copy of one small trampoline,
// which a map or jitdump file names "py::NAME:FILE". A map gives it no unwind table, but its size
// tells which trampoline it is.
#pragma once

#include "base/code/module.h"
#include "base/cursor.h"
#include "symcache/cfi/unwind_rule.h"
#include "symcache/symbols/symbol_table.h"

struct python_trampoline;

// NULL unless the function is one that we know.
const struct python_trampoline *python_trampoline_of(uint16_t elf_machine, struct symbol function);
bool python_trampoline_is(const struct python_trampoline *trampoline, struct bytes instructions);
// `offset` counts from its start.
// CPython 3.15 writes other bytes to its jitdump than those that run. Gives nothing for those, and
// `written` for any other function.
struct bytes python_true_instructions(const struct module *function, struct bytes written);
struct unwind_rule python_trampoline_rule(const struct python_trampoline *trampoline,
					  uint64_t offset);
