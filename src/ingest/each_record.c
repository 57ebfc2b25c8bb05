#include "ingest/each_record.h"

#include "ingest/open_recording.h"
#include "ingest/source/source.h"

static void walk_source(struct source *source,
			void (*visit)(void *context, const struct record *record), void *context)
{
	// The last record of a mapped segment reaches into the next.
	for (size_t start = 0;;) {
		struct segment *segment = NULL;
		SCOPED(error_destroy)
		struct error *err = source->type->read(source, NO_DEADLINE, &segment);
		if (err || !segment)
			return;
		struct bytes rest = { segment->data + start, segment->readable - start };
		const uint8_t *end = segment->data + segment->size;
		for (const struct record *record;
		     rest.data < end && (record = record_take(&rest, false));)
			visit(context, record);
		bool is_lost = segment->is_mapped && rest.data < end;
		start = rest.data > end ? (size_t)(rest.data - end) : 0;
		segment_unref(segment);
		if (is_lost)
			return;
	}
}

void recording_each_record(const struct recording *recording,
			   void (*visit)(void *context, const struct record *record), void *context)
{
	// The pipeline tells of all that is wrong.
	SCOPED(warnings_destroy) struct warnings *unheard = warnings_create();
	struct run run = *recording->run;
	run.warnings = unheard;
	SCOPED(recording_destroy) struct recording *again = NULL;
	SCOPED(error_destroy) struct error *err = recording_open_again(&run, recording, &again);
	for (unsigned i = 0; !err && i < again->sources->len; i++)
		walk_source(again->sources->pdata[i], visit, context);
}
