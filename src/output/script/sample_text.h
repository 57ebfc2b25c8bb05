// The registers and branches of a sample, as `script` and the raw dump print them.
#pragma once

#include "base/buffer.h"
#include "unwind/unwinder.h"

struct sampled_registers {
	uint64_t abi, mask;
	const unaligned_u64 *values; // NULL if there are none.
};

static inline struct sampled_registers user_registers(const struct event *layout,
						      const struct sample *sample)
{
	return (struct sampled_registers){ sample->register_abi, layout->attr.sample_regs_user,
					   sample->registers };
}

static inline struct sampled_registers interrupt_registers(const struct event *layout,
							   const struct sample *sample)
{
	return (struct sampled_registers){ sample->interrupt_abi, layout->attr.sample_regs_intr,
					   sample->interrupt_registers };
}

void sample_text_registers(struct buffer *out, uint16_t elf_machine,
			   struct sampled_registers registers);

struct branch_style {
	unsigned fields; // Of enum script_field.
	struct symcache *cache;
	struct unwinder *unwinder;
};

void sample_text_branches(struct buffer *out, const struct branch_style *style,
			  const struct task_view *task, const struct sample *sample);
