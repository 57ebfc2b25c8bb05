// Folded stacks, as FlameGraph, inferno and speedscope read them: "THREAD;OUTER;INNER PERIOD".
#pragma once

#include "base/threads/pool.h"
#include "profile/profile.h"

struct error *folded_write(struct pool *pool, const struct profile *profile, uint32_t event,
			   int fd);
