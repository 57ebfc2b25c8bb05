// A flame graph as one interactive HTML page, which needs no other file.
#pragma once

#include "base/buffer.h"
#include "output/flame/flame_tree.h"

struct page_options {
	const char *title;
	const char *base_title; // NULL without a base.
	size_t most_bytes;
};

// `tree` has all events. It is thinned as far as it takes for the page to fit and to open quickly.
struct error *flame_page_append(struct pool *pool, struct flame_tree *tree,
				const struct page_options *options, struct buffer *out);
