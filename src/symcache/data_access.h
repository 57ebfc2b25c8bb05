// Which data the instruction at a site reads or writes.
// Threads and ownership: as for symcache.h. A result is not cached, but what it is made from is.
#pragma once

#include "symcache/symcache.h"
#include "symcache/types/data_type.h"

struct data_access site_data_access(const struct site *site);
