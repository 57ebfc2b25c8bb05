// How many branches the recorded machine's last branch record (LBR) holds.
#pragma once

#include "ingest/recording.h"

// A guess for a recording that does not say.
uint32_t recording_lbr_size(const struct recording *recording);
