#include "output/annotation.h"

#include <inttypes.h>

#include "base/text.h"
#include "output/text/number_text.h"
#include "profile/heat.h"

struct page {
	struct buffer *out;
	const struct listing *const *listings;
	unsigned count;
	const struct listing_style *style;
	bool in_colour;
	struct hit_tally *tallies; // Of the line that is being written, in each listing.
};

static double share_of(const struct page *page, unsigned column)
{
	return listing_share(page->listings[column], page->style, page->tallies[column]);
}

// Coloured by the line's largest share.
static void append_line(const struct page *page, const struct listing_line *line,
			void (*append)(const struct page *page, const struct listing_line *line))
{
	double share = 0;
	for (unsigned i = 0; i < page->count; i++)
		share = MAX(share, share_of(page, i));
	const char *colour = page->in_colour ? heat_colour(share) : NULL;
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
	for (unsigned i = 0; i < page->count; i++)
		buffer_printf(page->out, " %7.2f", share_of(page, i));
	buffer_append_string(page->out, " ");
	listing_append_origin(page->out, page->style, line->origin);
}

// Those lines of a column's summary that no column before it has.
static void append_summary_of(const struct page *page, unsigned column)
{
	const GArray *summary = page->listings[column]->summary;
	for (unsigned at = 0; at < summary->len; at++) {
		const struct listing_line *line = &g_array_index(summary, struct listing_line, at);
		bool is_new = true;
		page->tallies[column] = line->tally;
		for (unsigned i = 0; i < page->count; i++) {
			if (i == column)
				continue;
			const struct listing_line *same =
				listing_summary_line(page->listings[i], line->origin);
			page->tallies[i] = same ? same->tally : (struct hit_tally){ 0 };
			is_new &= !same || i > column;
		}
		if (is_new)
			append_line(page, line, append_summary_line);
	}
}

static void append_summary(const struct page *page)
{
	buffer_append_string(page->out, "\n");
	size_t start = page->out->size;
	buffer_append_string(page->out, "Sorted summary for file ");
	text_append_printable(page->out, page->listings[0]->module->path);
	underline(page->out, start);
	buffer_append_string(page->out, "\n");
	start = page->out->size;
	for (unsigned i = 0; i < page->count; i++)
		append_summary_of(page, i);
	buffer_append_string(page->out,
			     page->out->size > start ? "\n" : " No source lines are known.\n\n");
}

static int amounts_width(const struct page *page)
{
	return (listing_column_width(page->style) + 1) * (int)page->count - 1;
}

static void append_margin(const struct page *page)
{
	buffer_printf(page->out, " %*s :", amounts_width(page), "");
}

static void append_events(const struct page *page)
{
	const char *group = page->listings[0]->event->group_name;
	if (page->count > 1) {
		text_append_printable(page->out, group && strcmp(group, "{anon_group}") != 0
							 ? group
							 : "anon group");
		buffer_append_string(page->out, " { ");
	}
	for (unsigned i = 0; i < page->count; i++) {
		buffer_append_string(page->out, i ? ", " : "");
		text_append_printable(page->out, page->listings[i]->event->name);
	}
	buffer_append_string(page->out, page->count > 1 ? " }" : "");
}

static void append_title(const struct page *page)
{
	const struct listing *listing = page->listings[0];
	struct buffer *out = page->out;
	size_t start = out->size;
	buffer_printf(out, " %-*s |\tSource code & Disassembly of ", amounts_width(page),
		      listing_column_title(page->style));
	text_append_printable(out, page->style->full_paths ? listing->module->path
							   : listing->module->short_name);
	buffer_append_string(out, " for ");
	append_events(page);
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
	bool has_samples = false;
	for (unsigned i = 0; i < page->count; i++)
		has_samples |= page->tallies[i].samples || page->tallies[i].period;
	for (unsigned i = 0; has_samples && i < page->count; i++)
		buffer_printf(page->out, "%.2f%% ", share_of(page, i));
	listing_append_origin(page->out, page->style, line->origin);
}

static void append_instruction(const struct page *page, const struct listing_line *line)
{
	for (unsigned i = 0; i < page->count; i++) {
		buffer_append_string(page->out, " ");
		listing_append_amount(page->out, page->listings[i], page->style, page->tallies[i]);
	}
	buffer_printf(page->out, " :   %" PRIx64 ":   ", line->address);
	text_append_printable(page->out, line->text);
}

static void append_code(const struct page *page)
{
	const GArray *lines = page->listings[0]->lines;
	for (unsigned at = 0; at < lines->len; at++) {
		for (unsigned i = 0; i < page->count; i++)
			page->tallies[i] =
				g_array_index(page->listings[i]->lines, struct listing_line, at)
					.tally;
		const struct listing_line *line = &g_array_index(lines, struct listing_line, at);
		if (line->kind == LINE_INSTRUCTION)
			append_line(page, line, append_instruction);
		else if (!page->style->hide_source)
			append_line(page, line, append_source);
	}
}

void annotation_append(struct buffer *out, const struct listing *const *listings, unsigned count,
		       const struct annotation_options *options)
{
	g_autofree struct hit_tally *tallies = g_new(struct hit_tally, count);
	const struct page page = { out,	   listings, count, &options->style, options->in_colour,
				   tallies };
	if (options->with_summary)
		append_summary(&page);
	append_title(&page);
	append_code(&page);
}
