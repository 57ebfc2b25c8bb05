// What the files for AArch64 share. `struct arch` describes the functions.
#pragma once

#include "arch/arch.h"

#define AARCH64_INSTRUCTION_SIZE 4

struct instruction aarch64_decode(struct bytes code);
bool aarch64_may_load_sp(const uint8_t *code);
struct error *aarch64_disassembler_create(enum assembly_syntax syntax, struct disassembler **ret);
