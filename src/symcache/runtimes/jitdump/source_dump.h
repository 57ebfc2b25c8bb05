// The jitdump file that `perf inject --jit` made a function's file from, if it still lies beside.
// Threads: any.
#pragma once

#include "symcache/find/context.h"
#include "symcache/runtimes/jitdump/jit_lines.h"

// `path` ends in "jitted-PID-INDEX.so". Leaves `lines` empty unless that function of the jitdump
// has these very instructions.
void source_dump_read_lines(struct symcache_context *context, const char *path,
			    struct bytes instructions, struct jit_lines *lines);
