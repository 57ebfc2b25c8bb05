// The browser as a follower. It starts with the first interim, on a thread and a pool of its own,
// so that neither the user nor the writer of a pipe waits for the other.
// Threads: only the main one calls these.
#pragma once

#include "cli/invocation/invocation.h"
#include "load/interim.h"
#include "load/views/report.h"

struct live_browser;

// Borrows both. `is_top` adds the keys to reset and to save.
struct error *live_browser_create(const struct invocation *call,
				  const struct report_request *request, bool is_top,
				  struct live_browser **ret);
// If it has started, only after live_browser_wait().
void live_browser_destroy(struct live_browser *live);
DEFINE_SCOPED(struct live_browser, live_browser_destroy)

struct follower *live_browser_follower(struct live_browser *live);
bool live_browser_has_started(const struct live_browser *live);
// Once it has started: gives it the last profile, which it borrows.
void live_browser_conclude(struct live_browser *live, const struct profile *profile);
// Takes the outcome of the load. Unless that has failed, returns when the user quits.
struct error *live_browser_wait(struct live_browser *live, struct error *err);
