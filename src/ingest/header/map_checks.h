// What only the whole of a recording can tell of the code in its perf maps. Finding that out takes
// the unwinder, so a layer above provides it.
// Threads: any may ask. The first question may take a pass over the recording, which others wait
// for. Ownership: the recording destroys it.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/code/module.h"

// Of the generated code of one process.
enum frame_habit {
	// It has no map; or a tool has made up the recording, and its chains too.
	HABIT_UNKNOWN,
	HABIT_KEEPS_FRAMES, // Whenever it calls. It is V8's or the JVM's.
	HABIT_SHOWS_FRAMES, // It is another compiler's, whose functions are seen to call each
			    // other.
	HABIT_DOUBTFUL,	    // It is, or may turn out to be, of one that keeps none.
};

struct map_checks {
	// Whether the JVM was told to, so that its map needs no check.
	bool (*keeps_code)(struct map_checks *checks, int32_t pid, bool has_recorded_start);
	// The struct doubted_code of all processes, borrowed; NULL if this JVM has no map.
	const GArray *(*doubted_code)(struct map_checks *checks, const struct module *jvm_code);
	// Whether a chain of frame pointers that starts at the address skips a caller.
	bool (*skips_caller)(struct map_checks *checks, const struct module *code,
			     uint64_t address);
	enum frame_habit (*habit)(struct map_checks *checks, const struct module *code,
				  bool has_map);
	void (*destroy)(struct map_checks *checks);
};
