// The options that choose the labels of a saved profile.
#pragma once

#include "cli/options/options.h"
#include "load/views/save.h"

extern const struct poptOption save_option_table[];

// Sets `kept` and `dropped`.
struct error *save_options_resolve(struct save_request *request);
