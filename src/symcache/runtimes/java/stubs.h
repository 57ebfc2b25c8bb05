// HotSpot's small pieces of code that never make a frame, such as those that dispatch a call.
// Threads: any.
#pragma once

#include "symcache/cfi/unwind_rule.h"
#include "symcache/symbols/symbol_table.h"

// False if the function is none of them.
bool java_stub_rule(uint16_t elf_machine, struct symbol function, struct unwind_rule *rule);
