// Makes sense of what a perf that failed has said.
#pragma once

#include "cli/recorder/perf_words.h"

// Lowers `abilities` if that may help. False if nothing would.
bool perf_failure_lowers(const char *messages, struct perf_abilities *abilities);
// For a perf that did not start. Says what to do, where that is known.
struct error *perf_failure_explain(const struct recorder_request *request, const char *messages);
// Its first words on the matter, without the warnings and the usage text around them.
struct error *perf_failure_quote(const char *messages);
