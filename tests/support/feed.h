// Pipes a made-up recording in piece by piece, through the named pipe "feed".
#pragma once

#include "support/given.h"

// Makes the pipe, and keeps it open.
void feed_open(void);
// Ends a round, and writes the records that were given since the last call.
void feed_send(void);
void feed_close(void);
// Puts a `perf` first on PATH. It notes its words in "perf.words" and its id in "perf.pid", and
// runs `script`.
void given_fake_perf(const char *script);
#define PERF_OF_THE_FEED "exec cat feed"
// Waits until that perf is gone.
void assert_fake_perf_ends(void);
