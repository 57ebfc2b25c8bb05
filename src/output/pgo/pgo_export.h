// From the counts of a binary to the file for an optimiser, unless that would be of no use.
#pragma once

#include "base/buffer.h"
#include "output/pgo/code_profile.h"

enum pgo_format {
	PGO_LLVM,
	PGO_GCC,
	PGO_BOLT,
};

struct pgo_target {
	enum pgo_format format;
	unsigned gcc_version; // The major one. 0 is that of the gcc which built the binary.
};

// What can be told from the binary alone, so before any recording is read.
struct error *pgo_check_binary(const struct program *program, enum pgo_format format);

// Appends the file. `summary` gets a line that says how much it covers, for g_free().
struct error *pgo_export(const struct run *run, const struct code_profile *code,
			 struct pgo_target target, struct buffer *out, char **summary);
