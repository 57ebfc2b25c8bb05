// What only the whole of a recording can tell of the code in its perf maps. Finding that out takes
// the unwinder, so a layer above provides it.
// Threads: any may ask. The first question may take a pass over the recording, which others wait
// for. Ownership: the recording destroys it.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/code/module.h"

struct map_checks {
	// Whether the JVM was told to, so that its map needs no check.
	bool (*keeps_code)(struct map_checks *checks, int32_t pid, bool has_recorded_start);
	// The struct doubted_code of all processes, borrowed; NULL if this JVM has no map.
	const GArray *(*doubted_code)(struct map_checks *checks, const struct module *jvm_code);
	// Whether a chain of frame pointers that starts at the address skips a caller.
	bool (*skips_caller)(struct map_checks *checks, const struct module *code,
			     uint64_t address);
	// Whether the generated code of that process has a frame whenever it calls.
	bool (*keeps_frames)(struct map_checks *checks, const struct module *code);
	void (*destroy)(struct map_checks *checks);
};
