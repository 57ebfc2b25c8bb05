// An event's attr, field by field, as perf's header shows it.
#pragma once

#include "base/buffer.h"
#include "ingest/format/event.h"

// Each field that is not zero, as in "type = 1, size = 136" if `equals` is " = ".
void attr_text_append(struct buffer *out, const struct event *event, const char *equals);
