// The lines that `script` prints for a frame. Each distinct frame is formatted once, and copied
// from then on.
// Threads: the workers share a `frame_texts`, whose entries are immutable once added. Each has a
//   `frame_printer` of its own in front of it, which it reads without atomics.
#pragma once

#include "base/buffer.h"
#include "base/run/filter.h"
#include "unwind/unwinder.h"

// What stands in the dso field.
static inline const char *module_label(const struct module *module)
{
	return module->kind == MODULE_KERNEL_MODULE ? module->short_name : module->path;
}

struct frame_style {
	unsigned fields; // Of enum script_field.
	bool full_source_path;
	const struct filter *filter; // For --hide.
	const struct filter
		*last_frames;	 // Stacks end at the functions that it admits. May be NULL.
	bool shows_kernel_paths; // Those of vmlinux and of modules, in place of their names.
};

struct frame_texts;

struct frame_texts *frame_texts_create(struct symcache *cache, const struct frame_style *style);
void frame_texts_destroy(struct frame_texts *texts);

typedef VECTOR(const struct frame_text *) frame_text_list;

// Zero but for `texts` at first.
struct frame_printer {
	struct frame_texts *texts;
	// Both are by site id, and NULL where this worker has not been yet.
	frame_text_list in_stacks, alone;
};

void frame_printer_deinit(struct frame_printer *printer);

// Whole lines, one for each inlined or real function.
void frame_printer_stack(struct frame_printer *printer, const struct stack *stack,
			 struct buffer *out);
// The address with its real function, to go on a sample's own line.
void frame_printer_address(struct frame_printer *printer, const struct site *site, uint64_t address,
			   bool with_source_line, struct buffer *out);
