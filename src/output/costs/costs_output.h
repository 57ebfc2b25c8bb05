// A comparison of runs as text, Markdown or JSON. `events` is a list of struct costs.
#pragma once

#include "profile/diff/costs.h"

struct costs_options {
	double limit; // In percent of the base's total, beyond which a growth fails. NAN if none
		      // does.
	bool knows_work;
	bool skips_noise;
	bool is_quiet; // No comment lines in text.
};

typedef void costs_formatter(struct buffer *out, const GPtrArray *events,
			     const struct costs_options *options);

costs_formatter costs_append_text, costs_append_markdown, costs_append_json;
