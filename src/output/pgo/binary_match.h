// Which of the recorded code is of the binary that a profile is made for. The counts of another
// build would land on the wrong lines, and nothing would show it.
#pragma once

#include "output/pgo/code_counts.h"
#include "symcache/program.h"

enum binary_match {
	MATCH_NONE,
	MATCH_OTHER_BUILD, // It has the binary's name.
	MATCH_SAME,
};

// By build id; by name if none is known of the module. Any thread may call it.
enum binary_match binary_match(struct symcache *cache, const struct program *program,
			       const struct module *module);

// The path of the file that has over two thirds of all samples that are in files.
struct error *binary_that_dominates(struct symcache *cache, const struct code_counts *counts,
				    const char **ret);
// An error if no sample is in the program, and a warning if some are in other builds of it.
struct error *binary_check_samples(struct symcache *cache, const struct program *program,
				   const struct code_counts *counts, struct warnings *warnings);
