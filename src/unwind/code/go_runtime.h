// Go's unwind tables do not say where its stacks begin, nor that some functions of its runtime move
// to another stack. To follow them there would make frames out of stale words.
#pragma once

#include "symcache/symcache.h"

bool module_is_go(struct symcache *cache, const struct module *module);
// For a site in such a module.
struct unwind_rule go_runtime_correct_rule(struct symcache *cache, const struct site *site,
					   struct unwind_rule rule);
