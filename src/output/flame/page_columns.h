// The data of the HTML page, as page/data.js reads it. A column is lines of text or LEB128 numbers,
// cut into blocks; each block is a <script data-column=NAME> that holds base64 of zlib. So users'
// text never meets the HTML parser.
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "output/flame/flame_tree.h"
#include "profile/trees/tracks.h"

// `summary` becomes a column of one line.
void page_columns_append(struct pool *pool, const struct flame_tree *tree,
			 const struct tracks *tracks, const json_t *summary, struct buffer *out);
