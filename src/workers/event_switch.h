// Events that turn the counting of all samples on and off, as perf's --switch-on and --switch-off.
// What a sample's fate is depends on all before it, so a pass ahead of the main one finds the
// flips. Threads: immutable once made.
#pragma once

#include "ingest/chunk.h"
#include "ingest/header/recording.h"

struct switch_options {
	const char *on, *off; // The names of events. Either may be NULL.
	bool shows_flips;     // The samples that flip the switch count too.
};

static inline bool switch_is_wanted(const struct switch_options *options)
{
	return options->on || options->off;
}

struct event_switch;

struct error *event_switch_create(const struct recording *recording,
				  const struct switch_options *options, struct event_switch **ret);
void event_switch_destroy(struct event_switch *self);

bool event_switch_admits(const struct event_switch *self, const struct chunk_item *item,
			 uint64_t time);
