// Off-CPU time. A thread's sample of a context switch starts a *sleep*, which lasts until the
// record that switches the thread in again, or else until the recording ends. The two may reach
// different workers, so each keeps a log, and sleeps get their lengths once all are done.
#pragma once

#include "ingest/header/recording.h"

// The first event whose samples can start sleeps, as a second would count them again; else that of
// `perf record --off-cpu`, whose samples need no weighing. The error says what the recording lacks.
struct error *off_cpu_find_event(const struct recording *recording, const struct event **ret);
