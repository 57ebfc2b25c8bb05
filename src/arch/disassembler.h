// Machine code as text. Each CPU architecture has a file that puts its library behind this.
// Threads: one at a time for each disassembler.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum assembly_syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL, // Only x86 has a choice.
};

// One instruction, as text.
struct disassembly {
	uint8_t size;
	// Without the target of a direct jump or call, which the caller can also name.
	char text[256];
	bool has_target;
	uint64_t target;
};

struct disassembler {
	// At least one byte is always consumed: what is no instruction reads "(bad)".
	void (*decode)(struct disassembler *self, const uint8_t *code, size_t size,
		       uint64_t address, struct disassembly *ret);
	void (*destroy)(struct disassembler *self);
};

struct error *disassembler_create(uint16_t elf_machine, enum assembly_syntax syntax,
				  struct disassembler **ret);
void disassembler_destroy(struct disassembler *disassembler);
DEFINE_SCOPED(struct disassembler, disassembler_destroy)

// For the architectures' files.
void disassembly_set_text(struct disassembly *instruction, const char *mnemonic,
			  const char *operands);
