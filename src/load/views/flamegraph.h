// The view of `flamegraph`: from the inputs to the bytes of a picture.
#pragma once

#include "load/load.h"

enum picture_format {
	FORMAT_HTML,
	FORMAT_SVG,
};

struct flamegraph_request {
	enum picture_format format;
	const char *base;   // The input to compare with, or NULL.
	const char *title;  // NULL names the inputs.
	size_t most_bytes;  // Of HTML.
	bool joins_threads; // In SVG; the page has a switch for it.
};

struct error *flamegraph_draw(struct loader *loader, const struct flamegraph_request *request,
			      struct buffer *out);
