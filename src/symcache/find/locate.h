// Finds the file that holds a module's code. docs/symbols.md lists the places in order.
// Threads: any.
#pragma once

#include "symcache/find/search.h"

void locate_binary(struct search *search, const struct module *module);
