// What is done to a saved stack so that it reads as the recording's would.
#pragma once

#include "pprof/reader.h"

#define MOST_FRAMES_BEFORE_STACK 2

// For a sample with the label `leaf`. A wait has that location in front too, for pprof's sake.
void stack_drop_repeated_leaf(const struct reader *reader, struct profile_entry *entry);
// Puts the sampled location first, where the label `leaf` says that it is not. The stack must have
// room for MOST_FRAMES_BEFORE_STACK more.
void stack_start_at_leaf(const struct reader *reader, struct profile_entry *entry);
