#include "ingest/each_record.h"

#include "ingest/open_recording.h"
#include "ingest/source/source.h"

// Returns what `visit` last did.
static bool walk_source(struct source *source,
			bool (*visit)(void *context, const struct record *record), void *context)
{
	// The last record of a mapped segment reaches into the next.
	for (size_t start = 0;;) {
		struct segment *segment = NULL;
		SCOPED(error_destroy)
		struct error *err = source->type->read(source, NO_DEADLINE, &segment);
		if (err || !segment)
			return true;
		struct bytes rest = { segment->data + start, segment->readable - start };
		const uint8_t *end = segment->data + segment->size;
		bool goes_on = true;
		for (const struct record *record;
		     goes_on && rest.data < end && (record = record_take(&rest, false));)
			goes_on = visit(context, record);
		bool is_lost = segment->is_mapped && rest.data < end;
		start = rest.data > end ? (size_t)(rest.data - end) : 0;
		segment_unref(segment);
		if (is_lost || !goes_on)
			return goes_on;
	}
}

void recording_each_record(const struct recording *recording,
			   bool (*visit)(void *context, const struct record *record), void *context)
{
	// The pipeline tells of all that is wrong.
	SCOPED(warnings_destroy) struct warnings *unheard = warnings_create();
	struct run run = *recording->run;
	run.warnings = unheard;
	SCOPED(recording_destroy) struct recording *again = NULL;
	SCOPED(error_destroy) struct error *err = recording_open_again(&run, recording, &again);
	for (unsigned i = 0; !err && i < again->sources->len; i++)
		if (!walk_source(again->sources->pdata[i], visit, context))
			return;
}
