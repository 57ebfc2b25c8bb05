// Zydis names some instructions otherwise than objdump, whose spelling perf's users know.
#pragma once

#include <Zydis/Zydis.h>

#include "arch/disassembler.h"

// `size_suffix` is what Zydis put after the mnemonic in AT&T syntax. For g_free().
char *x86_spell_mnemonic(const ZydisDecodedInstruction *decoded,
			 const ZydisDecodedOperand *operands, enum assembly_syntax syntax,
			 const char *size_suffix);
