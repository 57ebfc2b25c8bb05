// Whether a kernel's symbols fit the kernel of a recording, and how far KASLR has moved them.
// Threads: any; it only computes.
#pragma once

#include "base/code/module.h"
#include "symcache/symbols/symbol_table.h"

enum kernel_fit {
	KERNEL_FITS,
	KERNEL_MAY_FIT, // Nothing tells where it lay, so they are right only if of the recorded
			// boot.
	KERNEL_DIFFERS, // They are of another build, or of another boot and cannot be moved.
};

struct kernel_place {
	enum kernel_fit fit;
	uint64_t shift; // From a recorded address to that of the symbols.
};

// The table need not be finished.
struct kernel_place kernel_place_of(const struct symbol_table *symbols,
				    const struct module *kernel);
// Whether it was built to move at each boot.
bool kernel_has_kaslr(const struct symbol_table *symbols);
