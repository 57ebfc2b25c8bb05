// --base, --new and --per: the runs that `diff` compares.
#pragma once

#include <popt.h>

#include "load/views/diff_runs.h"

extern const struct poptOption runs_options[];

bool runs_were_given(void);
// Fills in all but the keys. An argument is one more run of the flag before it, so that a shell's
// pattern may follow that. The loader owns the lists.
struct error *runs_options_resolve(struct loader *loader, const char *const *arguments,
				   struct runs_request *ret);
