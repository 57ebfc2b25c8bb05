// The outcome of the search for a module's file.
#pragma once

#include "base/code/module.h"

enum file_state {
	FILE_USED,
	FILE_NOT_NEEDED,     // The recording names the code itself, or no mapping holds it.
	FILE_MISSING,	     // Or unreadable.
	FILE_OF_OTHER_BUILD, // There is a file, but it may not be the one that ran.
};

// Where a module's code or names come from: an ELF file, a kallsyms or a perf-PID.map. Anonymous
// code without a usable map tells instead of its jitdump, if that went unused or is missing.
struct module_file {
	enum file_state state;
	const char *path;	   // The file that was used, turned down or unreadable; else NULL.
	struct build_id build_id;  // Of that file, so it may be known where the module's is not.
	enum file_verdict verdict; // Why it was turned down.
	int error;		   // The errno, if it is there but cannot be read.
};
