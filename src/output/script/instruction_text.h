// The sampled instruction, for `script`: its length, bytes and text. Each is decoded once.
// Threads: each worker has its own.
#pragma once

#include "arch/disassembler.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/vector.h"
#include "symcache/symcache.h"

#define LONGEST_INSTRUCTION 15

struct sampled_instruction {
	uint8_t size, bytes[LONGEST_INSTRUCTION]; // The size is 0 if the code is not at hand.
	const char *text;
	bool always_leaves; // The next instruction is never the one behind it.
	bool has_target;
	uint64_t distance;	 // To the target, as the code may run at several addresses.
	const char *target_name; // As in " <main+0x12>"; empty if it has none.
};

// Zero but for `cache` at first.
struct instruction_texts {
	struct symcache *cache;
	VECTOR(const struct sampled_instruction *) by_site_id;
	struct arena arena;
};

void instruction_texts_deinit(struct instruction_texts *texts);
// It lasts as long as `texts`.
const struct sampled_instruction *instruction_texts_get(struct instruction_texts *texts,
							const struct site *site);
// As in "insn: 48 01 c2".
void instruction_append_bytes(struct buffer *out, const struct sampled_instruction *instruction);
void instruction_append_assembly(struct buffer *out, const struct sampled_instruction *instruction,
				 uint64_t address);
// `fields` are of enum script_field. Where the code is not at hand, its length is 0.
void instruction_texts_append(struct instruction_texts *texts, unsigned fields,
			      const struct site *site, uint64_t address, struct buffer *out);
