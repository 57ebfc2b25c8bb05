// A flame graph as a static SVG image.
#pragma once

#include "base/buffer.h"
#include "output/flame/flame_tree.h"

// `tree` has one event. With a base, colours show change.
void flame_svg_append(struct pool *pool, const struct flame_tree *tree, uint32_t event,
		      const char *title, struct buffer *out);
