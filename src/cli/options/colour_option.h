// --stdio-color, for the subcommands that colour their text.
#pragma once

#include "cli/options/options.h"

#define COLOUR_OPTION OPTION_GROUP(colour_option_table, NULL)

extern const struct poptOption colour_option_table[];

// By default text has colour on a terminal that shows it, unless NO_COLOR is set. Call this before
// pager_start(), which puts a pipe in the terminal's place.
struct error *colour_option_resolve(bool *ret);
