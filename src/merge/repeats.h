// Counts small samples. Most repeat an earlier one in all but time and period. Those are added up
// under their key (sample_key.h), and only the first is decoded, unwound and labelled.
// Threads: one at a time, as for its tally.
#pragma once

struct chunk;
struct tally;

// As observed_samples would, where sample_keys_suit().
void repeats_add_chunk(struct tally *tally, const struct chunk *chunk);
// Until then, the tally's entries and totals and its unwinder's counts lack the repeats.
void repeats_settle(struct tally *tally);
