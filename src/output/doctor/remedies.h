// What `doctor` says of each cause.
#pragma once

#include "output/doctor/diagnosis.h"

struct cause_text {
	const char *key; // For scripts: it never changes.
	const char *title;
	const char *costs;
	const char *remedy; // NULL if it depends on the recording.
};

const struct cause_text *cause_text(enum cause cause);
// Whole sentences, for g_free().
char *finding_remedy(const struct diagnosis *diagnosis, const struct finding *finding);
