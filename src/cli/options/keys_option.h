// Lists of sort keys as users type them.
#pragma once

#include "base/error.h"
#include "profile/rows/sort_key.h"

struct key_context {
	bool fields_are_raw;
	// If this input has a field `state` or `latency`, those words name it. May be NULL.
	const char *input;
};

// `text` has names or their abbreviations, with commas between. It adds to `defaults` (exact
// names) if it starts with "+", and NULL gives those. `flag` is for the message.
struct error *keys_parse(const char *flag, const char *text, const char *defaults,
			 struct key_context context, struct key_list *ret);
