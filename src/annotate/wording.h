// How a listing's numbers and places read, the same in text and in the browser.
#pragma once

#include "annotate/listing.h"
#include "base/buffer.h"

enum listing_column {
	COLUMN_PERCENT,
	COLUMN_SAMPLES,
	COLUMN_PERIOD,
	COLUMN_KINDS,
};

struct listing_style {
	enum listing_column column;
	bool of_whole_event; // Shares are of the event's total, not of the function's.
	bool by_samples;     // Shares count samples, not their periods.
	bool hide_source;
	bool full_paths;
};

double listing_share(const struct listing *listing, const struct listing_style *style,
		     struct hit_tally tally);
const char *listing_share_kind(const struct listing_style *style); // As in "local period".

const char *listing_column_title(const struct listing_style *style);
int listing_column_width(const struct listing_style *style);
// Right-aligned in the column's width.
void listing_append_amount(struct buffer *out, const struct listing *listing,
			   const struct listing_style *style, struct hit_tally tally);

// Printable, as in "a.c:3, inlined at a.c:9 from mix", where the second line is the real
// function's. The name comes last, as it may be very long.
void listing_append_origin(struct buffer *out, const struct listing_style *style,
			   const struct site_names *origin);
