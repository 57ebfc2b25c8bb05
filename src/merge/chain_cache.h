// Counts samples whose call chains were recorded. Most repeat an earlier one word for word, and
// those go straight to its entry, with no look-up of any frame.
// Threads: its worker's alone.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct chunk;
struct tally;

// A zeroed one is empty. A chain takes the place of any other that has its slot.
struct chain_cache {
	struct known_chain *slots; // For g_free().
	uint32_t mask, stores;
};

// Whether chains and the labels that an entry has fields for tell all about the tally's samples.
bool chain_cache_suits(const struct tally *tally);
// As observed_samples would.
void chain_cache_add_chunk(struct tally *tally, const struct chunk *chunk);
