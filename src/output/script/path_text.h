// The path that led to a sample, for `script`: each instruction from its oldest branch on.
// Threads: each worker has its own texts and unwinder.
#pragma once

#include "output/script/instruction_text.h"
#include "unwind/unwinder.h"

struct path_style {
	unsigned fields;      // Of enum script_field.
	uint32_t most_blocks; // Between branches, counted from the latest; 0 for all.
	bool full_source_path;
	struct instruction_texts *texts;
	struct unwinder *unwinder;
};

void path_text_append(struct buffer *out, const struct path_style *style,
		      const struct task_view *task, const struct sample *sample);
