#include "annotate/wording.h"

#include <inttypes.h>

#include "base/text.h"

static const struct {
	const char *title;
	int width;
} columns[COLUMN_KINDS] = {
	[COLUMN_PERCENT] = { "Percent", 7 },
	[COLUMN_SAMPLES] = { "Samples", 7 },
	[COLUMN_PERIOD] = { "Period", 11 },
};

double listing_share(const struct listing *listing, const struct listing_style *style,
		     struct hit_tally tally)
{
	struct hit_tally all = { listing->event->samples, listing->event->period };
	if (!style->of_whole_event)
		all = listing->tally;
	return style->by_samples ? percent_of(tally.samples, all.samples)
				 : percent_of(tally.period, all.period);
}

const char *listing_share_kind(const struct listing_style *style)
{
	static const char *const kinds[2][2] = { { "local period", "local hits" },
						 { "global period", "global hits" } };
	return kinds[style->of_whole_event][style->by_samples];
}

const char *listing_column_title(const struct listing_style *style)
{
	return columns[style->column].title;
}

int listing_column_width(const struct listing_style *style)
{
	return columns[style->column].width;
}

void listing_append_amount(struct buffer *out, const struct listing *listing,
			   const struct listing_style *style, struct hit_tally tally)
{
	int width = listing_column_width(style);
	if (style->column == COLUMN_PERCENT)
		buffer_printf(out, "%*.2f", width, listing_share(listing, style, tally));
	else
		buffer_printf(out, "%*" PRIu64, width,
			      style->column == COLUMN_SAMPLES ? tally.samples : tally.period);
}

static void append_place(struct buffer *out, const struct listing_style *style,
			 const struct source_frame *frame)
{
	const char *path = frame->file ?: "??";
	text_append_printable(out, style->full_paths ? path : basename(path));
	buffer_printf(out, ":%" PRIu32, frame->line);
}

void listing_append_origin(struct buffer *out, const struct listing_style *style,
			   const struct site_names *origin)
{
	append_place(out, style, origin->frames);
	if (origin->frame_count == 1)
		return;
	buffer_append_string(out, ", inlined at ");
	append_place(out, style, &origin->frames[origin->frame_count - 1]);
	buffer_append_string(out, " from ");
	text_append_printable(out, origin->frames->name ?: "??");
}
