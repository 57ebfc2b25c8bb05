// A recording's events, one to a line, as `perf evlist` shows them.
#pragma once

#include "base/buffer.h"
#include "ingest/format/event.h"

struct event_list_style {
	bool shows_groups; // One line for each group, and no details.
	bool shows_attrs, shows_frequency, shows_fields;
};

void event_list_text_append(struct buffer *out, const struct event_list *events,
			    const struct event_list_style *style);
