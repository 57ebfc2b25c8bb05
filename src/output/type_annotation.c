#include "output/type_annotation.h"

#include <inttypes.h>

#include "base/text.h"

#define PLACE_WIDTH 24 // Of the offset and the size, with their gaps.
#define INDENT 4

static int amount_width(enum listing_column column)
{
	return column == COLUMN_PERIOD ? 12 : 8;
}

static void append_heading(struct buffer *out, const struct hot_type *hot, const char *event,
			   enum listing_column column)
{
	size_t start = out->size;
	buffer_printf(out, "Annotate type: '%s' in %s (%" PRIu64 " samples):", hot->type->name,
		      hot->module->path, hot->tally.samples);
	text_make_printable(out, start);
	if (event) {
		buffer_append_string(out, "\n event[0] = ");
		text_append_printable(out, event);
	}
	buffer_append_string(
		out,
		"\n============================================================================\n");
	const char *title = column == COLUMN_PERIOD    ? "Period"
			    : column == COLUMN_SAMPLES ? "Samples"
						       : "Percent";
	buffer_printf(out, "%*s %10s %10s  field\n", amount_width(column), title, "offset", "size");
}

static void append_member(struct buffer *out, const struct hot_type *hot,
			  const struct data_member *member, enum listing_column column)
{
	struct hit_tally tally = hot_type_member_tally(hot, member);
	if (column == COLUMN_PERIOD || column == COLUMN_SAMPLES)
		buffer_printf(out, " %*" PRIu64, amount_width(column) - 1,
			      column == COLUMN_PERIOD ? tally.period : tally.samples);
	else
		buffer_printf(out, "%8.2f", percent_of(tally.period, hot->tally.period));
	buffer_printf(out, " %#10" PRIx64 " %#10" PRIx64 "  %*s", member->offset, member->size,
		      (int)member->depth * INDENT, "");
	text_append_printable(out, member->type_name);
	buffer_append_string(out, "\t");
	text_append_printable(out, member->name);
	if (member->bits)
		buffer_printf(out, ":%" PRIu32, member->bits);
	buffer_append_string(out, member->has_members ? " {\n" : ";\n");
}

void type_annotation_append(struct buffer *out, const struct hot_type *hot, const char *event,
			    enum listing_column column)
{
	append_heading(out, hot, event, column);
	const struct data_member *members = hot->type->members;
	for (size_t i = 0; i < hot->type->member_count; i++) {
		append_member(out, hot, &members[i], column);
		int next_depth = i + 1 < hot->type->member_count ? (int)members[i + 1].depth : 0;
		for (int depth = (int)members[i].depth - 1; depth >= next_depth; depth--)
			buffer_printf(out, "%*s};\n",
				      amount_width(column) + PLACE_WIDTH + depth * INDENT, "");
	}
	buffer_append_string(out, "\n");
}
