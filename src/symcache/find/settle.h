// Settles which build a recorded module is, from its evidence and the files here. A listed build id
// that perf took from the wrong file goes, and the file that ran gives its id to a module without.
// The evidence goes too, so one binary is one module however many recordings have it.
// Threads: any. It asks no server.
#pragma once

#include "symcache/find/context.h"

struct module module_settle(struct symcache_context *context, const struct module *recorded);

static inline bool module_needs_settling(const struct module *module)
{
	if (module->kind == MODULE_ANONYMOUS)
		return module->evidence.host || module->evidence.started_ns;
	return module->kind == MODULE_FILE && !module->is_settled &&
	       (!module->build_id.size || module->evidence.id_read_by_ns);
}
