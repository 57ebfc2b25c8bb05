// The page on waits, for people and for scripts.
#pragma once

#include "base/buffer.h"
#include "profile/waits/waits.h"

// `limit` is how many waits each list may have.
void waits_append_text(const struct waits *waits, size_t limit, struct buffer *out);
void waits_append_json(const struct waits *waits, size_t limit, struct buffer *out);
