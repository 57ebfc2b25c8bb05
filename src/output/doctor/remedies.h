// What `doctor` says of each ailment.
#pragma once

#include "output/doctor/diagnosis.h"

struct ailment_text {
	const char *key; // For scripts: it never changes.
	const char *title;
	const char *costs;
	const char *remedy; // NULL if it depends on the recording.
};

const struct ailment_text *ailment_text(enum ailment ailment);
// Whole sentences, for g_free().
char *finding_remedy(const struct diagnosis *diagnosis, const struct finding *finding);
