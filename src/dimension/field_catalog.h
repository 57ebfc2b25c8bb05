// Which events of an input have which fields. Whatever the user says of fields is checked against
// this, for a recording as for a saved profile, and the errors list what there is to choose from.
// Threads: immutable. Ownership: it lives in an arena, and borrows the names of events.
#pragma once

#include "base/run/where.h"
#include "dimension/field_list.h"

struct event;

struct field_catalog {
	const char *input; // Its name, for messages.
	struct catalog_event {
		const char *name;
		struct field_list fields; // Of their values only the types count.
	} * events;
	size_t count;
};

struct field_catalog field_catalog_of(const struct recording *recording, struct arena *arena);
// As a field list without the common fields, for a profile to keep. NULL if it has none.
const char *event_field_list(const struct event *event, struct arena *arena);

// What the user calls a field: "[EVENT.]NAME[/raw]". As in perf, the event is a full name, a part
// of one, or a number such as "%1".
struct field_spec {
	const char *event; // NULL for any that has the field.
	const char *name;  // ALL_FIELDS, or that of one.
	bool is_raw;
};

#define ALL_FIELDS "*"

// False if `text` has not that form.
bool field_spec_parse(const char *text, struct arena *arena, struct field_spec *ret);

// Sets a flag in `ret` for each event: whether `typed` names it. Fails if that is none, or unclear.
struct error *field_catalog_find_events(const struct field_catalog *catalog, const char *typed,
					bool *ret);
// Sets a flag in `ret` for each event: whether the spec names a field of it. Fails if none has one.
struct error *field_catalog_find(const struct field_catalog *catalog, const struct field_spec *spec,
				 bool *ret);
// The same for a field that must be a number.
struct error *field_catalog_find_number(const struct field_catalog *catalog,
					const struct field_spec *spec, bool *ret);
// Each name must be that of a field, of the type that it is tested for, in at least one event.
struct error *field_catalog_check(const struct field_catalog *catalog, const struct where *where);

// As in "sched:sched_waking has comm, pid; ...", for g_free(). NULL if no event has fields.
char *field_catalog_describe(const struct field_catalog *catalog);
