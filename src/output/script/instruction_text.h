// The sampled instruction, for `script`: its length, bytes and text. Each is decoded once.
// Threads: each worker has its own.
#pragma once

#include "arch/disassembler.h"
#include "base/arena.h"
#include "base/buffer.h"
#include "base/vector.h"
#include "symcache/symcache.h"

// Zero but for `cache` at first.
struct instruction_texts {
	struct symcache *cache;
	VECTOR(const struct sampled_instruction *) by_site_id;
	struct arena arena;
};

void instruction_texts_deinit(struct instruction_texts *texts);
// `fields` are of enum script_field. Where the code is not at hand, its length is 0.
void instruction_texts_append(struct instruction_texts *texts, unsigned fields,
			      const struct site *site, uint64_t address, struct buffer *out);
