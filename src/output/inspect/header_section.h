// One feature section on its way into the header's text.
#pragma once

#include "base/buffer.h"
#include "ingest/header/recording.h"

struct header_section {
	const struct recording *recording;
	const char *label;
	struct cursor c; // If it overruns, the section's text is taken back.
	struct buffer *out;
};

// Reads a string, and appends it in printable form.
void header_copy_string(struct header_section *section);

// The sections that only -I shows.
void header_cpu_topology(struct header_section *section);
void header_numa_topology(struct header_section *section);
void header_caches(struct header_section *section);
void header_memory_topology(struct header_section *section);
void header_hybrid_topology(struct header_section *section);
