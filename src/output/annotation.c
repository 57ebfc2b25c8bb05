#include "output/annotation.h"

#include <inttypes.h>

#include "base/text.h"
#include "output/text/number_text.h"
#include "profile/heat.h"

struct page {
	struct buffer *out;
	const struct listing *listing;
	const struct listing_style *style;
	bool in_colour;
};

static double share_of(const struct page *page, const struct listing_line *line)
{
	return listing_share(page->listing, page->style, line->tally);
}

// Coloured by the line's share.
static void append_line(const struct page *page, const struct listing_line *line,
			void (*append)(const struct page *page, const struct listing_line *line))
{
	const char *colour = page->in_colour ? heat_colour(share_of(page, line)) : NULL;
	buffer_append_string(page->out, colour ?: "");
	append(page, line);
	buffer_append_string(page->out, colour ? COLOUR_OFF "\n" : "\n");
}

// Under the line that was written from `start` on.
static void underline(struct buffer *out, size_t start)
{
	size_t length = out->size - start;
	buffer_append_string(out, "\n");
	append_repeated(out, '-', length);
	buffer_append_string(out, "\n");
}

static void append_summary_line(const struct page *page, const struct listing_line *line)
{
	buffer_printf(page->out, " %7.2f ", share_of(page, line));
	listing_append_origin(page->out, page->style, line->origin);
}

static void append_summary(const struct page *page)
{
	const GArray *summary = page->listing->summary;
	buffer_append_string(page->out, "\n");
	size_t start = page->out->size;
	buffer_append_string(page->out, "Sorted summary for file ");
	text_append_printable(page->out, page->listing->module->path);
	underline(page->out, start);
	buffer_append_string(page->out, "\n");
	for (unsigned i = 0; i < summary->len; i++)
		append_line(page, &g_array_index(summary, struct listing_line, i),
			    append_summary_line);
	buffer_append_string(page->out, summary->len ? "\n" : " No source lines are known.\n\n");
}

static void append_margin(const struct page *page)
{
	buffer_printf(page->out, " %*s :", listing_column_width(page->style), "");
}

static void append_title(const struct page *page)
{
	const struct listing *listing = page->listing;
	struct buffer *out = page->out;
	size_t start = out->size;
	buffer_printf(out, " %-*s |\tSource code & Disassembly of ",
		      listing_column_width(page->style), listing_column_title(page->style));
	text_append_printable(out, page->style->full_paths ? listing->module->path
							   : listing->module->short_name);
	buffer_append_string(out, " for ");
	text_append_printable(out, listing->event->name);
	buffer_printf(out, " (%" PRIu64 " samples, percent: %s)", listing->tally.samples,
		      listing_share_kind(page->style));
	underline(out, start);
	append_margin(page);
	buffer_append_string(out, "\n");
	append_margin(page);
	buffer_printf(out, "      %016" PRIx64 " <", listing->address);
	text_append_printable(out, listing->name);
	buffer_append_string(out, ">:\n");
}

// Its share is not in the first column, which then adds up to the function's whole.
static void append_source(const struct page *page, const struct listing_line *line)
{
	append_margin(page);
	buffer_printf(page->out, " %-4" PRIu32 " ", line->origin->frames->line);
	text_append_printable(page->out, line->text);
	buffer_append_string(page->out, *line->text ? "  // " : "// ");
	if (line->tally.samples || line->tally.period)
		buffer_printf(page->out, "%.2f%% ", share_of(page, line));
	listing_append_origin(page->out, page->style, line->origin);
}

static void append_instruction(const struct page *page, const struct listing_line *line)
{
	buffer_append_string(page->out, " ");
	listing_append_amount(page->out, page->listing, page->style, line->tally);
	buffer_printf(page->out, " :   %" PRIx64 ":   ", line->address);
	text_append_printable(page->out, line->text);
}

void annotation_append(struct buffer *out, const struct listing *listing,
		       const struct annotation_options *options)
{
	const struct page page = { out, listing, &options->style, options->in_colour };
	if (options->with_summary)
		append_summary(&page);
	append_title(&page);
	for (unsigned i = 0; i < listing->lines->len; i++) {
		const struct listing_line *line =
			&g_array_index(listing->lines, struct listing_line, i);
		if (line->kind == LINE_INSTRUCTION)
			append_line(&page, line, append_instruction);
		else if (!options->style.hide_source)
			append_line(&page, line, append_source);
	}
}
