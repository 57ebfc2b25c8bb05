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
// A line for that script: tells that perf is ready, upon which the command starts.
#define PERF_IS_READY "for word; do :; done; echo ack > /dev/fd/${word##*,}\n"
#define PERF_OF_THE_FEED "exec cat feed"
// Waits until that perf is gone.
void assert_fake_perf_ends(void);
