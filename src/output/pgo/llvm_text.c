//	main:4200:1		a function, the bytes of it that ran, and its entries
//	 2: 100			2 lines below its start, which ran 100 times
//	 3.1: 60 f:40 g:20	a block with the discriminator 1, and what it called
//	 4: h:800		an inlined call, whose lines follow one level deeper
//	  1: 100
#include "output/pgo/llvm_text.h"

#include <inttypes.h>

static void write_place(struct buffer *out, int depth, struct source_place place)
{
	buffer_printf(out, "%*s%u", depth, "", place.line_offset);
	if (place.discriminator)
		buffer_printf(out, ".%u", place.discriminator);
}

static void write_body(struct buffer *out, int depth, const struct source_function *function)
{
	for (size_t i = 0; i < function->lines.count; i++) {
		const struct source_line *line = &function->lines.items[i];
		write_place(out, depth, line->place);
		buffer_printf(out, ": %" PRIu64, line->count);
		for (size_t j = 0; j < line->targets.count; j++)
			buffer_printf(out, " %s:%" PRIu64, line->targets.items[j].name,
				      line->targets.items[j].count);
		buffer_append_string(out, "\n");
	}
	for (size_t i = 0; i < function->inlined.count; i++) {
		const struct source_function *callee = &function->inlined.items[i];
		write_place(out, depth, callee->call);
		buffer_printf(out, ": %s:%" PRIu64 "\n", callee->name, callee->total);
		write_body(out, depth + 1, callee);
	}
}

void llvm_text_write(const struct source_profile *profile, struct buffer *out)
{
	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct source_function *function = &profile->functions.items[i];
		buffer_printf(out, "%s:%" PRIu64 ":%" PRIu64 "\n", function->name, function->total,
			      function->entries);
		write_body(out, 1, function);
	}
}
