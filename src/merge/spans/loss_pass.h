// Finds a recording's losses beforehand, for a view that cannot take back what it has put out: a
// loss is reported only once it is over.
#pragma once

#include "ingest/header/recording.h"
#include "merge/spans/losses.h"

// `path` opens the recording a second time. That is spared if perf has noted that nothing was lost.
struct error *loss_pass_run(const struct recording *recording, const char *path,
			    struct loss_list *ret);
