// What `doctor` advises: only what fits the recording, and nothing that has been tried.
#pragma once

#include "output/doctor/diagnosis.h"

// Whole sentences, for g_free().
char *finding_remedy(const struct diagnosis *diagnosis, const struct finding *finding);
