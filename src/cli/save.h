// From the user's inputs to a saved profile, for `merge` and `export --format pprof`.
#pragma once

#include "cli/load.h"

extern const struct poptOption save_option_table[];

// `inputs` are as for load_sum(). Writes and commits the session's output.
struct error *save_profile(struct session *session, const char *const *inputs,
			   enum shard_rule rule);
