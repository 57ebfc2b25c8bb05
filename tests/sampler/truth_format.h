// The file RECORDING.truth: for each sample, in time order, a truth_sample and then its frames,
// innermost first. The layout is the same for 32-bit and 64-bit programs.
#pragma once

#include <stdint.h>

#define TRUTH_SUFFIX ".truth"
#define TRUTH_MAX_FRAMES 1024

struct truth_sample {
	uint64_t time; // No two samples share one.
	uint32_t tid;
	uint32_t frame_count;
	uint32_t reachable_count; // How many of the frames the sample's stack copy leads to.
	uint32_t complete;	  // Whether libgcc got to a frame that is marked as the first.
};

struct truth_frame {
	uint64_t runtime_addr; // A return address, not reduced, unless `exact`.
	uint64_t file_offset;  // The same place in the mapped file.
	uint64_t stack_pointer;
	uint64_t exact; // The sampled frame, or one that a signal interrupted.
};
