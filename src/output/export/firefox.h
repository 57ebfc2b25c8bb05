// The Firefox Profiler's processed format, with a timeline for each thread and event.
#pragma once

#include "base/threads/pool.h"
#include "profile/profile.h"

struct error *firefox_write(struct pool *pool, const struct profile *profile, int fd);
