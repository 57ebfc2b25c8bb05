// Passes over a recording ahead of the main one, for what must be known of the whole beforehand.
#pragma once

#include "base/advice.h"
#include "base/run/time_ranges.h"
#include "workers/sample_pass.h"

// Opens the recording's file a second time, for `pass`. Its warnings are left to the main pass.
// `asker` is the option that needs this, for the error if the input is a pipe.
struct error *preview_run(const struct recording *recording, const struct sample_pass *pass,
			  enum setting asker);
// The same for a sink.
struct error *preview_feed(const struct recording *recording, struct sink *sink, const char *asker);
// The times of the first and the last sample; from the header, if it has them.
struct error *preview_time_span(const struct recording *recording, struct time_range *ret);
