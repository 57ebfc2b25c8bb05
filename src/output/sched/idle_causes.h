// For `sched timehist --idle-hist`: books each time that a CPU idles to the thread that left it.
#pragma once

#include "merge/sched/replay.h"

// As sched_replay(), but a thread's runs and switches are those times.
struct error *idle_causes_replay(struct recording *recording, const struct sched_events *events,
				 const struct sched_rules *rules, struct sched_result *ret);
