// What the fields of a sample decide: whether it passes --where, and with --weight what it weighs.
// Threads: any worker may use the selection, each with its own `struct weighed`.
#pragma once

#include "base/run/filter.h"
#include "ingest/chunk.h"
#include "ingest/header/recording.h"

struct field_selection;

// `weight` names a field, or is NULL. Gives NULL if neither it nor the filter asks for fields.
// If `only` is set, the fields of other events are unknown.
struct error *field_selection_create(const struct recording *recording, const struct filter *filter,
				     const char *weight, const struct event *only,
				     struct field_selection **ret);
void field_selection_destroy(struct field_selection *selection);
DEFINE_SCOPED(struct field_selection, field_selection_destroy)

// The name of the field that the event's samples weigh, or NULL.
const char *field_selection_weight(const struct field_selection *selection,
				   const struct event *event);

// What one worker has seen of weights. It starts as zeros.
struct weighed {
	uint64_t unreported;
	bool has_warned;
};

// False if the sample is as good as not recorded. Else its period may have been replaced.
bool field_selection_accept(struct field_selection *selection, struct weighed *weighed,
			    const struct chunk_item *item, struct sample *sample);
