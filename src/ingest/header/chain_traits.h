// What a recording's header says of how its call chains were made.
#pragma once

#include "ingest/header/recording.h"

struct chain_traits {
	// How many branches the last branch record (LBR) holds; a guess if the header does not say.
	uint32_t lbr_size;
	// They were recorded as stack copies, and `inject --convert-callchain` has unwound those.
	bool are_converted;
};

struct chain_traits recording_chain_traits(const struct recording *recording);
