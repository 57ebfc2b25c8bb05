// From text to jansson's values, and from those to a buffer.
#pragma once

#include <jansson.h>

#include "base/buffer.h"

// Users' text, which may be any bytes, as a printable string. NULL gives null.
json_t *json_text(const char *text);
// Appends `value` as text, and frees it. `flags` are those of json_dumps().
void json_append(struct buffer *out, json_t *value, size_t flags);
