// What a recording says of its machine, command and events, as perf's --header shows it.
#pragma once

#include "base/buffer.h"
#include "ingest/header/recording.h"

// `extended` adds the topology of CPUs, caches and memory.
void header_text_append(struct buffer *out, const struct recording *recording, bool extended);
// False for a feature section that is too short for what it says it holds.
bool header_section_is_sound(const struct recording *recording, unsigned feature);
// False for an old form of a section, where perf would take padding for the start of a later part.
bool header_section_ends_plainly(const struct recording *recording, unsigned feature);
