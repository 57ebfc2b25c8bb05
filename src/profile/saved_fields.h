// Does for a saved profile what is done to the raw bytes of a recording's samples: from the label
// `fields` it makes the labels of single fields, tests --where and takes the weights of --weight.
// Threads: the profile's owner.
#pragma once

#include "base/run/where.h"
#include "base/warnings.h"
#include "dimension/field_catalog.h"
#include "profile/profile.h"

// An event that a field weighs is another than the one that is counted, and is "EVENT.FIELD".
const char *weighed_event_name(const char *event, const char *field, struct arena *arena);
// Such an event has its plain name here.
struct catalog_event profile_catalog_event(const struct profile_event *event, struct arena *arena);
struct field_catalog profile_field_catalog(const struct profile *profile, const char *name,
					   struct arena *arena);

struct field_wishes {
	const struct where *where; // Either may be NULL.
	const char *weight;
	const char *input; // Its name, for messages.
	struct warnings *warnings;
};

// Fills the profile's columns that are of single fields, and applies the wishes. If it lacks the
// label, it only checks the names against the events.
struct error *profile_use_fields(struct profile *profile, const struct field_wishes *wishes);
