// No call leads to a signal's handler. So where it has no frame, a chain shows it right below the
// function that was interrupted, as if that had called it through a pointer.
// Threads: any.
#pragma once

#include "arch/arch.h"
#include "symcache/symcache.h"

// False if its file sets no handlers, or if its name or code shows other parameters or a result.
bool may_be_signal_handler(struct symcache *cache, const struct arch *arch,
			   const struct module *module, uint64_t start);
