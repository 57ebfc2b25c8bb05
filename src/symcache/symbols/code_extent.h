// How far a function without a size reaches, judged by its instructions.
#pragma once

#include "base/cursor.h"

// The size of the function that starts `code`: up to the first return or jump that no earlier
// branch leads past. Where the instructions are not known, only the first byte is sure.
size_t code_extent(struct bytes code, uint16_t elf_machine);
