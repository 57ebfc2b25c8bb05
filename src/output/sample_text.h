// The registers and branches of a sample, as `script` and the raw dump print them.
#pragma once

#include "base/buffer.h"
#include "unwind/unwinder.h"

// perf's name for the register at this bit of a mask.
const char *register_name(uint16_t elf_machine, unsigned bit);

void sample_text_registers(struct buffer *out, uint16_t elf_machine, uint64_t abi, uint64_t mask,
			   const unaligned_u64 *values);

struct branch_style {
	unsigned fields; // Of enum script_field.
	struct symcache *cache;
	struct unwinder *unwinder;
};

void sample_text_branches(struct buffer *out, const struct branch_style *style,
			  const struct task_view *task, const struct sample *sample);
