// `script`: every sample as text, in time order and in perf's layout.
#pragma once

#include "output/destination.h"
#include "output/script/script_clock.h"
#include "output/script/script_fields.h"
#include "workers/pipeline.h"
#include "workers/selector.h"

struct script_options {
	struct field_choice fields;
	struct time_style time;
	bool hides_stacks, full_source_path, shows_kernel_paths;
	uint32_t most_blocks;	// As in struct path_style.
	const char *only_event; // The name of those that are printed; NULL for all.
	uint64_t
		shown_records; // A bit for each kernel record type that is printed besides samples.
	bool shows_rounds;     // All then comes in the order of the file.
	const struct filter *last_frames; // As in struct frame_style.
	struct selection_options selection;
	struct progress *progress; // May be NULL.
};

// The fields that any event of the recording will show. Of enum script_field.
unsigned script_fields_shown(const struct recording *recording,
			     const struct script_options *options);
struct error *script_write(struct recording *recording, struct symcache *cache,
			   const struct script_options *options, struct destination to);
