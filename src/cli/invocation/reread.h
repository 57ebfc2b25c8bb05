// Opens the one recording of a subcommand that may have to go through it twice.
#pragma once

#include "cli/invocation/invocation.h"

// `path` opens it again, and is for g_free(). What can be read only once is first copied to a
// temporary file, which goes when the program ends.
struct error *open_to_reread(const struct invocation *call, struct recording **ret, char **path);
