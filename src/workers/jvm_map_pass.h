// The pass that finds out for which samples the perf maps of JVMs cannot be believed; see
// freed_code.h. Only the main pass can tell that there is a JVM, so this runs amid that one.
// Threads: any. It has a pool and caches of its own.
#pragma once

#include "ingest/header/recording.h"
#include "symcache/common/options.h"

// Ingest then runs it when it meets a JVM. Borrows `options`.
void jvm_map_pass_offer(struct recording *recording, const struct symcache_options *options);
